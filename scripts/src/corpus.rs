//! Running a check on every `.mir` file under some folders, and counting the outcomes.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use rayon::prelude::*;

#[derive(clap::Args)]
pub struct Corpus {
    /// Folders of .mir files, or single files
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// A file that lists paths to leave out, one a line; each matches the end of a path
    #[arg(long, value_name = "LIST")]
    except: Option<PathBuf>,
    /// Take only every Nth file
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
}

impl Corpus {
    pub fn files(&self) -> anyhow::Result<Vec<PathBuf>> {
        let except = self.except.as_ref().map(std::fs::read_to_string).transpose().context("--except")?;
        let except: Vec<&str> =
            except.iter().flat_map(|list| list.lines()).filter(|line| !line.is_empty()).collect();
        let mut files = Vec::new();
        for entry in self.folders.iter().flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name())
        {
            let path = entry?.into_path();
            if path.extension().is_some_and(|end| end == "mir")
                && !except.iter().any(|end| path.ends_with(end))
            {
                files.push(path);
            }
        }
        ensure!(!files.is_empty(), "found no .mir file");
        Ok(files.into_iter().step_by(self.every.get()).collect())
    }

    /// Checks each file's text in parallel and prints the misses and the count. Fails if any file does.
    pub fn check(&self, check: impl Fn(&Path, &str) -> anyhow::Result<()> + Sync) -> anyhow::Result<()> {
        let files = self.files()?;
        let fails = |path: &&PathBuf| {
            let outcome =
                std::fs::read_to_string(path).map_err(Into::into).and_then(|text| check(path, &text));
            outcome.inspect_err(|error| println!("{}: {error:#}", path.display())).is_err()
        };
        let failed = files.par_iter().filter(fails).count();
        println!("{} of {} files pass", files.len() - failed, files.len());
        ensure!(failed == 0, "{failed} files fail");
        Ok(())
    }
}
