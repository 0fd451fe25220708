//! A database of a million memories. It is filled once, and later runs find it so.

use std::time::Instant;

use tenter::{
    internal::{BenchDatabase, Config, DatabaseUrl, Home, Service, random_id},
    protocol::{Memory, Project, ProjectNumber},
};

use crate::{corpus, support::real_models};

pub const PROJECTS: ProjectNumber = 200;
pub const LARGE: ProjectNumber = 1;
const MEMORIES: usize = 1_000_000;
/// Of the first projects. All later ones are copies of the last of these.
pub const SIZES: [usize; 3] = [300_000, 1000, (MEMORIES - 301_000).div_ceil(PROJECTS as usize - 2)];
/// These are really embedded, as in the embedded stores.
const SEEDS: usize = 1000;

pub fn remote(project: ProjectNumber) -> String {
    format!("example.com/{}", name(project))
}

pub fn name(project: ProjectNumber) -> String {
    format!("acme/shop-{project}")
}

/// Goes on where a run that was cut short has stopped.
pub fn filled(url: &str) -> BenchDatabase {
    let (database, start) = (BenchDatabase::open(url).unwrap(), Instant::now());
    let number = |query: &str| database.number(query).unwrap() as usize;
    let strangers =
        "SELECT count(*) FROM tenter_views.projects WHERE project > 0 AND name <> 'acme/shop-' || project";
    assert_eq!(number(strangers), 0, "the benchmark needs a database of its own");
    if number(&format!("SELECT count(to_regclass('tenter.nearest_in_{LARGE}'))")) == 1 {
        return database;
    }

    // A service marks an empty store as up to date. In a full one it would read every memory first.
    let scratch = tempfile::tempdir().unwrap();
    let home =
        Home { state: scratch.path().into(), models: real_models().into(), ..Home::from_env().unwrap() };
    Service::open(&Home { database: Some(DatabaseUrl(url.into())), ..home }, &Config::default())
        .unwrap()
        .close();

    let seeds: Vec<_> = (0..SEEDS).map(corpus::memory).collect();
    let seeds =
        BenchDatabase::embed(real_models(), &seeds.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
    for project in 1..=PROJECTS {
        let described = Project { name: name(project), remote: Some(remote(project)), ..Project::default() };
        database.add_project(project, &described).unwrap();
        let stored = number(&format!("SELECT memories FROM tenter.projects WHERE project = {project}"));
        match SIZES.get(project as usize - 1) {
            Some(&size) => database.fill(project, (stored..size).map(memory), &seeds).unwrap(),
            None if stored == 0 => database.copy(SIZES.len() as ProjectNumber, project).unwrap(),
            None => {}
        }
    }
    database.run("VACUUM ANALYZE").unwrap();
    eprintln!("The tables were filled after {:.0?}.", start.elapsed());
    database.index(LARGE).unwrap();
    eprintln!("The index was built after {:.0?}.", start.elapsed());
    database
}

/// As `corpus::jsonl` has it.
fn memory(index: usize) -> Memory {
    let (text, session, time) =
        (corpus::memory(index), Some((index / 20).to_string()), corpus::minute(index));
    Memory { id: random_id(), text, session, time, ..Memory::default() }
}
