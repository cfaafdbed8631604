//! Compiles a design into a shared library, once for each content.

use crate::Error;
use gradless_hdl::verilog::Design;
use sha2::{Digest, Sha256};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, thread};

const SHIM: &str = include_str!("shim.cpp");
const RUNTIME: &str = "#include \"verilated.cpp\"\n#include \"verilated_threads.cpp\"\n\
                       #include \"verilated_vcd_c.cpp\"\n";
const VERILATOR_FLAGS: &str = "--cc --prefix Vtop --Mdir . -O3 --x-assign fast --x-initial unique \
                               --no-timing --output-split-cfuncs 1000 -Wno-fatal -Wno-lint -Wno-style";
const COMPILER_FLAGS: &str = "-std=c++17 -fPIC -fvisibility=hidden -w -pthread -I.";

/// Where built simulators and installed tools live: `GRADLESS_CACHE`, or `gradless` in the user's
/// cache directory.
pub fn cache_directory() -> io::Result<PathBuf> {
    let directory = env::var_os("GRADLESS_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("gradless")))
        .ok_or_else(|| io::Error::other("there is no home directory"))?;
    fs::create_dir_all(&directory)?;
    std::path::absolute(directory)
}

/// Runs Verilator's lint, with its warnings as errors.
pub fn lint(design: &Design) -> Result<(), Error> {
    let work = tempfile::tempdir()?;
    run(verilator(design, work.path())?.arg("--lint-only")).map(drop)
}

/// The shared library that simulates `design`.
pub(crate) fn library(design: &Design, trace: bool) -> Result<PathBuf, Error> {
    let tracing = format!("-DVM_TRACE={}", u8::from(trace));
    let key = [&design.top, &design.source, &tracing, SHIM, VERILATOR_FLAGS];
    cached(&key, "model.so", |work| {
        let mut verilate = verilator(design, work)?;
        verilate.args(VERILATOR_FLAGS.split_whitespace());
        run(verilate.args(trace.then_some("--trace")))?;
        write_units(work)?;

        let root = run(Command::new("verilator").args(["--getenv", "VERILATOR_ROOT"]))?;
        let include = Path::new(root.trim()).join("include");
        let compile = |directory: &Path, arguments: &[&str]| {
            let mut command = compiler(directory);
            command.arg("-I").arg(&include);
            command.arg("-I").arg(include.join("vltstd"));
            run(command.arg("-c").args(arguments)).map(drop)
        };
        let version = run(Command::new("verilator").arg("--version"))?;
        let runtime = thread::scope(|scope| {
            let hot = scope.spawn(|| compile(work, &["-O1", &tracing, "hot.cpp"]));
            compile(work, &["-O0", &tracing, "cold.cpp"])?;
            let runtime = cached(&[&version, RUNTIME], "runtime.o", |work| {
                fs::write(work.join("runtime.cpp"), RUNTIME)?;
                compile(work, &["-O1", "runtime.cpp"])
            });
            hot.join().expect("compiling does not panic").and(runtime)
        })?;
        let link = ["-shared", "-o", "model.so", "hot.o", "cold.o"];
        run(compiler(work).args(link).arg(runtime)).map(drop)
    })
}

/// Gathers Verilator's output into two units: code that runs every cycle, and code that runs once.
fn write_units(work: &Path) -> io::Result<()> {
    let (mut hot, mut cold) = (SHIM.to_owned(), String::new());
    for entry in fs::read_dir(work)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let once = name.ends_with("__Slow.cpp") || name.contains("__Syms");
        if name.ends_with(".cpp") {
            *(if once { &mut cold } else { &mut hot }) += &format!("#include \"{name}\"\n");
        }
    }
    // The header declares each port as, for one, `VL_IN8(&clock,0,0);`.
    let port = |line: &str| {
        let (kind, rest) = line.trim().strip_prefix("VL_")?.split_once("(&")?;
        let name = rest.split(',').next()?;
        Some(format!("PORT({name}, {})\n", kind.starts_with("IN")))
    };
    let header = fs::read_to_string(work.join("Vtop.h"))?;
    let ports: String = header.lines().filter_map(port).collect();
    fs::write(work.join("ports.inc"), ports)?;
    fs::write(work.join("hot.cpp"), hot)?;
    fs::write(work.join("cold.cpp"), cold)
}

/// The cached file for `key`. If it is missing, `make` writes it as `name` in a scratch directory,
/// while others who want it wait.
fn cached(key: &[&str], name: &str, make: impl FnOnce(&Path) -> Result<(), Error>) -> Result<PathBuf, Error> {
    let directory = cache_directory()?.join("sim");
    let hash = format!("{:x}", Sha256::digest(key.join("\0")));
    let path = directory.join(format!("{}-{name}", &hash[..32]));
    if !path.exists() {
        fs::create_dir_all(&directory)?;
        let lock = File::create(path.with_extension("lock"))?;
        lock.lock()?;
        if !path.exists() {
            let work = tempfile::tempdir_in(&directory)?;
            make(work.path())?;
            fs::rename(work.path().join(name), &path)?;
        }
    }
    Ok(path)
}

fn verilator(design: &Design, work: &Path) -> io::Result<Command> {
    fs::write(work.join("design.v"), &design.source)?;
    let mut command = Command::new("verilator");
    command.current_dir(work);
    command.args(["design.v", "--top-module", &design.top]);
    Ok(command)
}

fn compiler(work: &Path) -> Command {
    let mut command = Command::new(env::var_os("CXX").unwrap_or_else(|| "c++".into()));
    command.current_dir(work).args(COMPILER_FLAGS.split(' '));
    command
}

fn run(command: &mut Command) -> Result<String, Error> {
    let program = command.get_program().to_string_lossy().into_owned();
    match command.output() {
        Ok(done) if done.status.success() => Ok(String::from_utf8_lossy(&done.stdout).into()),
        Ok(done) => {
            let output = String::from_utf8_lossy(&done.stderr).trim().to_owned();
            Err(Error::Tool { program, output })
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Err(Error::Missing(program)),
        Err(error) => Err(error.into()),
    }
}
