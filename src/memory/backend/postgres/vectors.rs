//! Finds the nearest passages: exactly, or in a large project by its own HNSW index.

use std::time::Duration;

use super::{
    pool::{Pool, only},
    statement::{Statement, script, sql},
};
use crate::{
    memory::{backend::Result, recall::Vector},
    protocol::ProjectNumber,
};

/// An exact scan of this many vectors takes about as long as a search of an index.
pub const LARGE: i64 = 8192;
/// The most that pgvector allows.
const WIDEST_SEARCH: usize = 1000;
/// With pgvector's defaults, a search of 300,000 vectors misses one in seven of the nearest.
const GRAPH: &str = "m = 32, ef_construction = 200";
const BUILD_PATIENCE: Duration = Duration::from_secs(24 * 3600);

/// Which of a project's passages a search may find.
pub struct Scope<'a> {
    pub project: ProjectNumber,
    pub audiences: &'a [i32],
    /// Only these, if the reader has narrowed the search.
    pub passages: Option<&'a [i64]>,
    /// How many those are, and how many the project has.
    pub count: i64,
    pub total: i64,
}

pub fn pack(vector: &Vector) -> Vec<u8> {
    [&vector.scale.to_le_bytes(), bytemuck::cast_slice(&vector.parts)].concat()
}

pub fn unpack(bytes: &[u8]) -> Option<Vector> {
    let (scale, parts) = bytes.split_first_chunk()?;
    Some(Vector { scale: f32::from_le_bytes(*scale), parts: bytemuck::cast_slice(parts).to_vec() })
}

pub fn floats(vector: &Vector) -> impl Iterator<Item = f32> {
    vector.parts.iter().map(|&part| f32::from(part) * vector.scale)
}

/// Its rows are a passage, its memory and its packed vector.
pub fn of_passages(project: ProjectNumber, passages: impl IntoIterator<Item = i64>) -> Statement {
    let statement =
        sql("SELECT passage, serial, packed FROM tenter.vectors WHERE project = $1 AND passage = ANY($2)");
    statement.with(project.cast_signed()).with_all(passages)
}

/// One transaction. The second statement has rows like those of [`of_passages`], in about the order of distance.
pub fn nearest(scope: &Scope<'_>, query: &Vector, depth: usize) -> [Statement; 3] {
    // The smaller the reader's share of the project, the more of the index a search walks in vain.
    let uses_index = scope.passages.is_none() && scope.count * scope.count > LARGE * scope.total;
    let (settings, embedding) = if uses_index {
        let settings = format!(
            "SET LOCAL enable_sort = off; SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = {}",
            depth.clamp(1, WIDEST_SEARCH)
        );
        (settings, indexed(query.parts.len()))
    } else {
        (String::new(), "embedding".to_owned())
    };
    let search = sql(format!(
        "SELECT passage, serial, packed FROM tenter.vectors
         WHERE project = $1 AND audience = ANY($2) {} ORDER BY {embedding} <#> $4::halfvec LIMIT $5",
        if scope.passages.is_some() { "AND passage = ANY($3)" } else { "" }
    ))
    .with(scope.project.cast_signed())
    .with_all(scope.audiences.iter().copied())
    .with_all(scope.passages.unwrap_or_default().iter().copied())
    .with_all(floats(query))
    .with(i64::try_from(depth).ok());
    [script(format!("BEGIN; SET LOCAL jit = off; {settings}")), search, script("COMMIT")]
}

/// The large projects that have no index yet. Without a model they have no vectors, and need none.
pub fn unindexed() -> String {
    format!(
        "SELECT project FROM tenter.audiences GROUP BY project HAVING sum(passages) > {LARGE} AND NOT EXISTS (
             SELECT FROM pg_index WHERE indexrelid = to_regclass('tenter.nearest_in_' || project) AND indisvalid)
         AND (SELECT max(passage) FROM tenter.vectors WHERE project = audiences.project) IS NOT NULL"
    )
}

/// Builds one index, unless one is being built. Writes go on meanwhile, and searches are exact until it is done.
pub fn index_a_large_project(pool: &Pool, dimensions: usize) -> Result<()> {
    let claimed = pool.rows(sql(format!(
        "UPDATE tenter.projects SET index_tried_at = now() WHERE project = (
             SELECT project FROM tenter.projects
             WHERE project IN ({}) AND index_tried_at < now() - interval '1 minute'
                 AND NOT EXISTS (SELECT FROM pg_stat_progress_create_index WHERE datname = current_database())
             ORDER BY index_tried_at LIMIT 1 FOR UPDATE SKIP LOCKED)
         RETURNING project",
        unindexed()
    )))?;
    let Some(row) = claimed.first() else { return Ok(()) };
    let project: i32 = row.try_get(0)?;
    // A build that was cut short leaves an invalid index.
    pool.run_patiently(
        script(format!("DROP INDEX CONCURRENTLY IF EXISTS tenter.nearest_in_{project}")),
        BUILD_PATIENCE,
    )?;
    let definition = index_definition(pool, project, dimensions)?;
    pool.run_patiently(script(format!("CREATE INDEX CONCURRENTLY {definition}")), BUILD_PATIENCE)
}

/// The project must have a vector, which tells its partition.
pub fn index_definition(pool: &Pool, project: i32, dimensions: usize) -> Result<String> {
    let rows = pool.rows(
        sql("SELECT tableoid::regclass::text FROM tenter.vectors WHERE project = $1 LIMIT 1").with(project),
    )?;
    let (partition, embedding): (&str, _) = (only(&rows)?.try_get(0)?, indexed(dimensions));
    Ok(format!(
        "nearest_in_{project} ON {partition} USING hnsw (({embedding}) halfvec_ip_ops)
         WITH ({GRAPH}) WHERE project = {project}"
    ))
}

/// An index needs a column with dimensions, and serves only a query that names it so.
fn indexed(dimensions: usize) -> String {
    format!("embedding::halfvec({dimensions})")
}
