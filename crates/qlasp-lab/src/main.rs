//! The evidence for qlasp's claims: benchmarks, vector files and security estimates. Not shipped.

mod bench;
mod estimate;
mod kat;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

/// Benchmarks, vector files and security estimates for qlasp.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Run vector files on every back end that this CPU has
    Kat {
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Time qlasp against its peers
    Bench {
        /// Print a JSON list
        #[arg(long)]
        json: bool,
        /// Run only the rows whose names start with this
        prefix: Option<String>,
    },
    /// Estimate each instance's strength and failure probability
    Estimate {
        /// Print a JSON list
        #[arg(long)]
        json: bool,
    },
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Kat { files } => kat::run(&files),
        Command::Bench { json, prefix } => bench::run(prefix.as_deref().unwrap_or_default(), json),
        Command::Estimate { json } => estimate::run(json),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
