//! A page of memories in order of time.

use clap::ValueEnum;
use tokio_postgres::Row;

use super::{
    rows,
    statement::{Statement, sql},
};
use crate::{
    memory::{
        backend::{
            Filter, Listing, PAGE_BYTES, Result,
            timeline::{Position, Strand},
        },
        registry::Registry,
    },
    protocol::{MemoryKind, ProjectNumber},
};

/// Walks an index for each project and kind, and merges what those give. Only the SQL that the filter needs is
/// written, so that the planner picks the narrowest index.
pub fn query(projects: &[ProjectNumber], filter: &Filter<'_>, limit: usize) -> Result<Statement> {
    let Filter { sight, .. } = filter;
    let after = filter.after.map(Position::parse).transpose()?;
    let (order, beyond) = if filter.oldest_first { ("ASC", '>') } else { ("DESC", '<') };
    let (tables, walked) = match sight.changed {
        Some(_) => ("tenter.changes JOIN tenter.memories USING (project, serial)", "changes"),
        None => ("tenter.memories", "memories"),
    };
    let past_the_cursor = format!(
        "({walked}.time, serial) {beyond} ($11, CASE WHEN line.project < $12 THEN {} WHEN line.project = $12 THEN $13
             ELSE -1 END)",
        i64::MAX
    );
    let conditions = [
        (!filter.withdrawn, "audience <> 0"),
        (sight.skips_bare_prompts, "NOT is_bare_prompt"),
        (filter.session.is_some(), "session = $6"),
        (filter.branch.is_some(), "branch = $7"),
        (sight.changed.is_some(), "file = $8"),
        (sight.since.is_some(), &format!("{walked}.time >= $9")),
        (filter.before.is_some(), &format!("{walked}.time < $10")),
        (after.is_some(), &past_the_cursor),
    ];
    let conditions: String = conditions.iter().filter(|it| it.0).map(|it| format!(" AND {}", it.1)).collect();

    let kinds = filter.kind.as_ref().map_or(MemoryKind::value_variants(), std::slice::from_ref);
    let lines = projects.iter().flat_map(|&project| kinds.iter().map(move |&kind| (project, kind)));
    let (own, open): (Vec<_>, Vec<_>) =
        lines.partition(|&(project, kind)| sight.only_holder(project, kind).is_some());
    let walk = |lines: &str, rights: &str| {
        format!(
            "SELECT found.* FROM unnest({lines}) line (project, kind), LATERAL (
                 SELECT {walked}.time, project, serial, record FROM {tables}
                 WHERE project = line.project AND kind = line.kind AND {rights}{conditions}
                 ORDER BY {walked}.time {order}, serial {order} LIMIT $14) found"
        )
    };
    // Nobody is shown what another person's hook has blocked.
    let open_rights = if sight.turns_of.is_some() { "(holder = $5 OR NOT is_bare_prompt)" } else { "true" };
    let walks = [
        (!own.is_empty()).then(|| walk("$1, $2", "holder = $5 AND kind IN ('turn', 'rule')")),
        (own.is_empty() || !open.is_empty()).then(|| walk("$3, $4", open_rights)),
    ];
    let walks = walks.into_iter().flatten().collect::<Vec<_>>().join(" UNION ALL ");

    // A record is sent only while the page has room.
    let ranked = format!("ORDER BY time {order}, project {order}, serial {order}");
    let mut statement = sql(format!(
        "SELECT time, project, serial,
             CASE WHEN sum(octet_length(record)) OVER ({ranked}) - octet_length(record) < {PAGE_BYTES} THEN record END
         FROM ({walks} {ranked} LIMIT $14) merged {ranked}"
    ));
    for lines in [own, open] {
        statement = statement
            .with_all(lines.iter().map(|(project, _)| project.cast_signed()))
            .with_all(lines.iter().map(|(_, kind)| rows::kind_name(*kind)));
    }
    let after = after.unwrap_or_default();
    Ok(statement
        .with(sight.turns_of.map(u64::cast_signed))
        .with(filter.session.map(|name| Strand::Session(name).key()))
        .with(filter.branch.map(|name| Strand::Branch(name).key()))
        .with(sight.changed.as_deref().map(|file| Strand::of_asked_file(file).key()))
        .with(sight.since.map(|time| time.as_microsecond()))
        .with(filter.before.map(|time| time.as_microsecond()))
        .with(after.time)
        .with(after.project.cast_signed())
        .with(after.serial.cast_signed())
        .with(i64::try_from(limit.saturating_add(1)).ok()))
}

pub fn listing(found: &[Row], registry: &Registry, limit: usize) -> Result<Listing> {
    let (mut listing, mut last) = (Listing::default(), None);
    for row in found {
        let Some(record) = row.try_get::<_, Option<&[u8]>>(3)?.filter(|_| listing.memories.len() < limit)
        else {
            listing.next = last.as_ref().map(Position::cursor);
            break;
        };
        let project = row.try_get::<_, i32>(1)?.cast_unsigned();
        listing.memories.push((project, rows::decode(registry, project, record)?));
        last = Some(Position {
            time: row.try_get(0)?,
            project,
            serial: row.try_get::<_, i64>(2)?.cast_unsigned(),
        });
    }
    Ok(listing)
}
