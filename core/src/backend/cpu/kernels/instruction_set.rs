//! Choosing vector instructions at run time.

use std::fmt;
use std::str::FromStr;

use super::peak::Peak;
use super::vector::{self, Vector};
use crate::{Error, Result};

/// The vector instructions that the kernels use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    /// AVX-512 with VNNI.
    Avx512,
    /// AVX2.
    Avx2,
    /// Whatever the compiler makes of plain loops.
    Portable,
}

/// Work that is written once for all instruction sets.
pub trait Job {
    /// Does it, and returns what it counted: saturations, unless it says otherwise.
    fn run<V: Vector>(self) -> u64;
}

impl InstructionSet {
    /// All of them, the fastest first.
    pub const ALL: [Self; 3] = [Self::Avx512, Self::Avx2, Self::Portable];

    /// Whether this machine has it.
    pub fn is_available(self) -> bool {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => {
                is_x86_feature_detected!("avx512vnni")
                    && is_x86_feature_detected!("avx512bw")
                    && is_x86_feature_detected!("avx512dq")
                    && is_x86_feature_detected!("avx512vl")
            }
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => is_x86_feature_detected!("avx2"),
            _ => self == Self::Portable,
        }
    }

    /// The fastest that this machine has.
    pub fn best() -> Self {
        Self::ALL.into_iter().find(|set| set.is_available()).unwrap_or(Self::Portable)
    }

    /// Does `rounds` of 16-bit multiply-adds on registers alone, and counts them. Timed, it gives
    /// this machine's peak.
    pub fn multiply_add(self, rounds: u64) -> u64 {
        self.run(Peak(rounds))
    }

    pub(in crate::backend::cpu) fn run(self, job: impl Job) -> u64 {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 if self.is_available() => vector::avx512::Avx512::enter(job),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 if self.is_available() => vector::avx2::Avx2::enter(job),
            _ => vector::portable::Portable::enter(job),
        }
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Portable => "portable",
        })
    }
}

impl FromStr for InstructionSet {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown =
            || Error::Invalid(format!("no instruction set {name:?}; there are avx512, avx2, portable"));
        Self::ALL.into_iter().find(|set| set.to_string() == name).ok_or_else(unknown)
    }
}
