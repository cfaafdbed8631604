//! Where an ECP5 has logic, multipliers and block RAM, after Project Trellis's tile grids.

/// A tile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Point {
    pub x: i16,
    pub y: i16,
}

impl Point {
    pub fn distance(self, other: Self) -> i16 {
        (self.x - other.x).abs() + (self.y - other.y).abs()
    }

    pub fn shifted(self, x: i16, y: i16) -> Self {
        Self { x: self.x + x, y: self.y + y }
    }
}

/// A hard block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    Multiplier,
    Ram,
}

impl Block {
    pub const ALL: [Self; 2] = [Self::Multiplier, Self::Ram];

    /// The columns of a group's four blocks, and their names.
    fn group(self) -> [(i16, &'static str); 4] {
        match self {
            Self::Multiplier => [(0, "MULT18_0"), (1, "MULT18_1"), (4, "MULT18_4"), (5, "MULT18_5")],
            Self::Ram => [(0, "EBR0"), (2, "EBR1"), (4, "EBR2"), (6, "EBR3")],
        }
    }
}

/// The layout of one size of chip.
#[derive(Debug)]
pub struct Die {
    /// The last logic tile. The first is at (2, 2).
    pub(crate) corner: Point,
    /// The first column of each group of four hard blocks.
    groups: &'static [i16],
    multiplier_rows: &'static [i16],
    ram_rows: &'static [i16],
}

impl Die {
    const SMALL: Self = Self {
        corner: Point { x: 70, y: 48 },
        groups: &[4, 13, 22, 33, 42, 51, 60],
        multiplier_rows: &[13],
        ram_rows: &[25, 37],
    };
    const MEDIUM: Self = Self {
        corner: Point { x: 88, y: 69 },
        groups: &[4, 13, 22, 31, 42, 51, 60, 69, 78],
        multiplier_rows: &[22, 46],
        ram_rows: &[10, 34, 58],
    };
    const LARGE: Self = Self {
        corner: Point { x: 124, y: 93 },
        groups: &[4, 13, 22, 31, 40, 49, 58, 69, 78, 87, 96, 105, 114],
        multiplier_rows: &[10, 34, 58],
        ram_rows: &[22, 46, 70, 82],
    };

    /// The chip that one of nextpnr's arguments names, such as `--um5g-85k`.
    pub fn named(argument: &str) -> Option<Self> {
        let sizes = [("-25k", Self::SMALL), ("-45k", Self::MEDIUM), ("-85k", Self::LARGE)];
        sizes.into_iter().find(|(size, _)| argument.ends_with(size)).map(|(_, die)| die)
    }

    pub(crate) fn has_logic(&self, at: Point) -> bool {
        (2..=self.corner.x).contains(&at.x)
            && (2..=self.corner.y).contains(&at.y)
            && !self.multiplier_rows.contains(&at.y)
            && !self.ram_rows.contains(&at.y)
    }

    pub(crate) fn centre(&self) -> Point {
        Point { x: self.corner.x / 2, y: self.corner.y / 2 }
    }

    /// The sites of a block with their names, along a path that turns back at the end of each row.
    pub(crate) fn sites(&self, block: Block) -> Vec<(Point, &'static str)> {
        let rows = if block == Block::Ram { self.ram_rows } else { self.multiplier_rows };
        let row = |(index, &y): (usize, &i16)| {
            let group = |&x: &i16| block.group().map(|(offset, name)| (Point { x: x + offset, y }, name));
            let mut sites: Vec<_> = self.groups.iter().flat_map(group).collect();
            if index % 2 == 1 {
                sites.reverse();
            }
            sites
        };
        rows.iter().enumerate().flat_map(row).collect()
    }
}
