//! Requests and responses as bytes. docs/links.md gives the layout.

use gradless_hdl::link::{REQUEST, REQUEST_HEADER, RESPONSE, RESPONSE_HEADER, VERSION};

/// The bytes of a request besides its payload.
pub const REQUEST_OVERHEAD: usize = 4 * (REQUEST_HEADER + 1);

/// What the host asks of the device.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The device applies a request only if it expects this number.
    pub sequence: u32,
    /// Resets the core and both streams; `argument` becomes the expected sequence number.
    pub handshake: bool,
    /// Outside a handshake, how many reply words the host has received.
    pub argument: u32,
    /// The position of the first reply word wanted.
    pub fetch_from: u16,
    /// How many reply words are wanted.
    pub fetch_count: u16,
    /// Command words.
    pub payload: Vec<u8>,
}

impl Request {
    /// The frame. The response will repeat `ticket`.
    pub fn encode(&self, ticket: u32) -> Vec<u8> {
        let length = (self.payload.len() / 4) as u32;
        let opening = u32::from_le_bytes([REQUEST, VERSION, 0, 0]);
        let header: [u32; REQUEST_HEADER] = [
            opening | length << 16 | u32::from(self.handshake) << 31,
            ticket,
            self.sequence,
            u32::from(self.fetch_from) | u32::from(self.fetch_count) << 16,
            self.argument,
        ];
        let mut frame = Vec::with_capacity(REQUEST_OVERHEAD + self.payload.len());
        frame.extend(header.map(u32::to_le_bytes).as_flattened());
        frame.extend(&self.payload);
        frame.extend(crc32fast::hash(&frame).to_le_bytes());
        frame
    }
}

/// The device's state after a request.
#[derive(Clone, Debug)]
pub struct Response {
    /// The device's version of the frames.
    pub version: u8,
    /// A handshake has succeeded since the device's reset.
    pub connected: bool,
    /// The request's ticket.
    pub ticket: u32,
    /// The sequence number that the device will apply next.
    pub expected: u32,
    /// The command position up to which there is room.
    pub limit: u16,
    /// How many reply words the core has produced.
    pub produced: u16,
    /// See [`gradless_hdl::board::Board::nameplate`].
    pub nameplate: u32,
    /// The reply words that the request fetched.
    pub payload: Vec<u8>,
}

impl Response {
    /// `None` for anything but an intact response.
    pub fn decode(frame: &[u8]) -> Option<Self> {
        let (body, checksum) = frame.split_last_chunk()?;
        let (header, payload) = body.split_at_checked(4 * RESPONSE_HEADER)?;
        let word = |index: usize| u32::from_le_bytes(header.as_chunks().0[index]);
        let intact = header[0] == RESPONSE && crc32fast::hash(body).to_le_bytes() == *checksum;
        intact.then(|| Self {
            version: header[1],
            connected: word(0) >> 31 == 1,
            ticket: word(1),
            expected: word(2),
            limit: word(3) as u16,
            produced: (word(3) >> 16) as u16,
            nameplate: word(4),
            payload: payload.to_vec(),
        })
    }
}
