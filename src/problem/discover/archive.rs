//! Unpacks a zip file into a scratch folder, within limits.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipError;

use super::{DEPTH_LIMIT, FILE_LIMIT};
use crate::exec::files;
use crate::exec::paths;
use crate::model::{Cancel, Error, Result, cause, units};
use crate::text::{decode, show};

const SIZE_LIMIT: u64 = 4 << 30;
const COUNT_LIMIT: usize = 500_000;

type Archive = ZipArchive<BufReader<File>>;
/// A failure's cause, which follows "cannot unpack FILE: ".
type Attempt<T> = std::result::Result<T, String>;

pub(crate) fn is_zip(path: &Path) -> bool {
    paths::has_ending(path, &["zip"]) && path.is_file()
}

pub(super) fn unpack(zip: &Path, into: &Path, stop: &Cancel) -> Result<()> {
    extract(zip, into, stop)
        .map_err(|why| Error::new(format!("cannot unpack {}: {why}", show::path(zip))))
}

fn unusable(error: ZipError) -> String {
    match error {
        ZipError::CompressionMethodNotSupported(_) | ZipError::UnsupportedArchive(_) => {
            format!("{error}\nUnpack it with another tool and grade the folder.")
        }
        _ => format!("it is damaged or no zip file ({error})\nDownload or pack it again."),
    }
}

fn over(what: String) -> String {
    format!("{what}\nIf that is right, unpack it yourself and grade the folder.")
}

/// `name` as a path below the zip's top, starting from `folder`; `None` if it leads outside.
fn enclosed(folder: &Path, name: &str) -> Option<PathBuf> {
    let has_drive =
        matches!(name.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    if name.starts_with(['/', '\\']) || has_drive || name.contains('\0') {
        return None;
    }
    let mut path = folder.to_owned();
    for part in name.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if path.pop() => {}
            ".." => return None,
            _ => path.push(part),
        }
    }
    Some(path)
}

/// Checks the whole directory before a byte is written, and returns each entry's path.
fn plan(archive: &Archive) -> Attempt<Vec<Option<PathBuf>>> {
    if archive.len() > COUNT_LIMIT {
        return Err(over(format!(
            "it has {} entries, and the limit is {COUNT_LIMIT}",
            archive.len()
        )));
    } else if archive.has_duplicate_names() {
        return Err("two of its entries have the same name\nPack it again.".into());
    }
    let (mut paths, mut total) = (Vec::new(), 0);
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index).map_err(unusable)?;
        let name = decode::guess_text(entry.name_raw());
        let shown = show::line(&name);
        let path = enclosed(Path::new(""), &name)
            .ok_or_else(|| format!("the name {shown} leads outside it"))?;
        if entry.encrypted() {
            return Err(format!(
                "{shown} is encrypted\nUnpack it with its password and grade the folder."
            ));
        } else if path.iter().count() > DEPTH_LIMIT + 1 {
            return Err(format!("its folders nest deeper than the limit of {DEPTH_LIMIT}"));
        } else if entry.size() > FILE_LIMIT {
            let (size, limit) = (units::size(entry.size()), units::size(FILE_LIMIT));
            return Err(format!("{shown} unpacks to {size}, and the limit for a file is {limit}"));
        }
        total += entry.size();
        if total > SIZE_LIMIT {
            return Err(over(format!(
                "it unpacks to more than the limit of {}",
                units::size(SIZE_LIMIT)
            )));
        }
        paths.push((!name.ends_with(['/', '\\']) && path.file_name().is_some()).then_some(path));
    }
    Ok(paths)
}

fn extract(zip: &Path, into: &Path, stop: &Cancel) -> Attempt<()> {
    let file = files::open(zip).map_err(|error| cause(&error))?;
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(unusable)?;
    let paths = plan(&archive)?;
    fs::create_dir_all(into).map_err(|error| cause(&error))?;
    let mut links = Vec::new();
    for (index, path) in
        paths.iter().enumerate().filter_map(|(index, path)| Some((index, path.as_ref()?)))
    {
        if stop.is_due() {
            return Err("interrupted".into());
        }
        let entry = archive.by_index(index).map_err(unusable)?;
        let (size, is_link, target) = (entry.size(), entry.is_symlink(), into.join(path));
        let failed = |error: io::Error| match error.raw_os_error() {
            Some(_) => format!("{}: {}", show::path(path), cause(&error)),
            None if error.to_string().contains("not supported") => {
                format!("{error}\nUnpack it with another tool and grade the folder.")
            }
            None => {
                format!("{} is damaged ({error})\nDownload or pack it again.", show::path(path))
            }
        };
        fs::create_dir_all(target.parent().unwrap_or(into)).map_err(failed)?;
        if is_link {
            let mut to = Vec::new();
            entry.take(4096).read_to_end(&mut to).map_err(failed)?;
            let to = enclosed(path.parent().unwrap_or(path), &decode::guess_text(&to));
            links.push((
                path,
                to.ok_or_else(|| format!("the link {} leads outside it", show::path(path)))?,
            ));
        } else {
            let mut file = File::create_new(&target).map_err(failed)?;
            if io::copy(&mut entry.take(size + 1), &mut file).map_err(failed)? != size {
                return Err(failed(io::Error::other("its size is not the one declared")));
            }
        }
    }
    // Links come last, and point by absolute path, so that nothing is written through one.
    for (path, to) in links {
        files::symlink(into.join(to), into.join(path))
            .map_err(|error| format!("{}: {}", show::path(path), cause(&error)))?;
    }
    Ok(())
}
