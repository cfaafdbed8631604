//! A running Verilated model.
#![allow(unsafe_code)]

use crate::{Error, build};
use gradless_hdl::verilog::Design;
use libloading::Library;
use std::ffi::{CString, c_char, c_void};
use std::fs::File;
use std::mem::ManuallyDrop;
use std::path::Path;

type Handle = *mut c_void;
type New = unsafe extern "C" fn(*const c_char) -> Handle;
type Find = unsafe extern "C" fn(Handle, *const c_char, *mut usize) -> *mut u8;
type Call = unsafe extern "C" fn(Handle);

/// A port of the [`Model`] that gave it out.
#[derive(Clone, Copy, Debug)]
pub struct Port(usize);

/// One instance of a design. Inputs start at zero, and uninitialised state as seeded noise.
pub struct Model {
    handle: Handle,
    find: Find,
    eval: Call,
    free: Call,
    /// The address and size in bytes of each port handed out.
    ports: Vec<(*mut u8, usize)>,
}

// SAFETY: a model owns its Verilator context and is only used through `&mut self` or read.
unsafe impl Send for Model {}

impl Model {
    /// Builds `design` unless it is cached, and starts it. With `trace`, every [`eval`](Self::eval)
    /// adds a time step to that VCD file.
    pub fn new(design: &Design, trace: Option<&Path>) -> Result<Self, Error> {
        if let Some(path) = trace {
            File::create(path).map_err(|error| Error::Trace(path.display().to_string(), error))?;
        }
        let library = build::library(design, trace.is_some())?;
        let trace = trace.map_or(&[][..], |path| path.as_os_str().as_encoded_bytes());
        let trace = CString::new(trace).expect("a path that was created holds no NUL");
        // SAFETY: the library is shim.cpp, whose functions have these types. It is never unloaded,
        // because Verilator's runtime leaves thread-local destructors behind.
        unsafe {
            let library = ManuallyDrop::new(Library::new(library)?);
            Ok(Self {
                find: *library.get(b"model_port")?,
                eval: *library.get(b"model_eval")?,
                free: *library.get(b"model_free")?,
                handle: library.get::<New>(b"model_new")?(trace.as_ptr()),
                ports: Vec::new(),
            })
        }
    }

    /// Finds a top-level port of at most 64 bits.
    pub fn port(&mut self, name: &str) -> Result<Port, Error> {
        let missing = || Error::NoPort(name.to_owned());
        let text = CString::new(name).map_err(|_| missing())?;
        let mut bytes = 0;
        // SAFETY: the handle is live, and the shim only reads the name and writes the size.
        let address = unsafe { (self.find)(self.handle, text.as_ptr(), &mut bytes) };
        if address.is_null() || bytes > 8 {
            return Err(missing());
        }
        self.ports.push((address, bytes));
        Ok(Port(self.ports.len() - 1))
    }

    /// A port's value as of the last [`eval`](Self::eval).
    #[inline]
    pub fn get(&self, port: Port) -> u64 {
        let (address, bytes) = self.ports[port.0];
        // SAFETY: the address is that of an integer of this size inside the live model.
        unsafe {
            match bytes {
                1 => address.read().into(),
                2 => address.cast::<u16>().read().into(),
                4 => address.cast::<u32>().read().into(),
                _ => address.cast::<u64>().read(),
            }
        }
    }

    /// Drives an input. `value` must fit the port's width.
    #[inline]
    pub fn set(&mut self, port: Port, value: impl Into<u64>) {
        let ((address, bytes), value) = (self.ports[port.0], value.into());
        // SAFETY: as in `get`.
        unsafe {
            match bytes {
                1 => address.write(value as u8),
                2 => address.cast::<u16>().write(value as u16),
                4 => address.cast::<u32>().write(value as u32),
                _ => address.cast::<u64>().write(value),
            }
        }
    }

    /// Lets the design respond to its inputs.
    #[inline]
    pub fn eval(&mut self) {
        // SAFETY: the handle is live.
        unsafe { (self.eval)(self.handle) }
    }

    /// Drives `clock` to `level` and lets the design respond.
    #[inline]
    pub fn edge(&mut self, clock: Port, level: bool) {
        self.set(clock, level);
        self.eval();
    }

    /// One cycle of `clock`, ending just after its rising edge.
    #[inline]
    pub fn tick(&mut self, clock: Port) {
        self.edge(clock, false);
        self.edge(clock, true);
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        // SAFETY: the handle is live and is not used again.
        unsafe { (self.free)(self.handle) }
    }
}
