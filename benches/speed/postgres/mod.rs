//! A gateway on PostgreSQL with a million memories, against the embedded store. See docs/postgres.md.

mod gateway;
mod load;

use std::{env, thread, time::Duration};

use tenter::{
    internal::{BenchDatabase, random_id},
    protocol::ProjectNumber,
};

use self::gateway::Gateway;
use crate::{
    corpus, hooks,
    measure::{self, Samples, timed},
    report::{Report, readable, significant},
    store,
    support::real_models,
};

const VARIABLE: &str = "TENTER_BENCH_DATABASE";
const READ_ALL_TABLES: &str = "CREATE EXTENSION IF NOT EXISTS pg_prewarm;
    SELECT pg_prewarm(oid) FROM pg_class WHERE relkind IN ('r', 'i', 't')";
const PROMPTS: usize = 301;
/// How many passages a prompt asks the index for.
const PROMPT_DEPTH: usize = 240;
const CLIENTS: usize = 200;
const ROUNDS: usize = 5;
const TURNS: usize = 100;
const TOOLS_A_TURN: usize = 10;

pub fn run(report: &mut Report) {
    let url =
        env::var(VARIABLE).unwrap_or_else(|_| panic!("{VARIABLE} must have the URL of a database to fill"));
    let database = load::filled(&url);
    // The last run's sessions go. Their open prompts would be stored, and then be found by this run's.
    database.run("DELETE FROM tenter.shelves WHERE chr(shelf) BETWEEN 'A' AND 'Z' COLLATE \"C\"").unwrap();
    // The embedded store has its indexes in memory too, and a server that has just started has nothing there.
    database.run(READ_ALL_TABLES).unwrap();
    let memories = database.number("SELECT sum(memories) FROM tenter.projects").unwrap();
    let title = format!("PostgreSQL, with {memories} memories in {} projects", load::PROJECTS);
    report.table(&title, &["`tenter hook`, prompt", "embedded", "through a gateway", "ratio", "target"]);
    for (project, size) in (1..).zip(load::SIZES) {
        prompts(report, &url, project, size);
    }

    report.table("PostgreSQL under load", &["path", "result", "target"]);
    let queries: Vec<_> = (100..300).map(corpus::prompt).collect();
    let queries =
        BenchDatabase::embed(real_models(), &queries.iter().map(String::as_str).collect::<Vec<_>>());
    let recall = database.recall(load::LARGE, &queries.unwrap(), PROMPT_DEPTH).unwrap();
    report.row(&["share of the exact top ten, among 300,000", &format!("{:.1}%", recall * 100.0), "≥ 95%"]);
    crowd(report, &url, &database);
    let bytes = database.number("pg_database_size(current_database())").unwrap();
    report.row(&["size of the database", &format!("{:.1} GB", bytes / 1e9), ""]);
    turns(report, &url, &database);
}

/// The two back ends take turns, so that both meet the same noise.
fn prompts(report: &Report, url: &str, project: ProjectNumber, size: usize) {
    let (embedded, gateway, name) = (store::with_memories(size), Gateway::start(url), random_id());
    let client = gateway.client(project);
    let (mut local, mut remote, mut injected) = (Vec::new(), Vec::new(), 0);
    for run in 0..PROMPTS {
        let (session, prompt) = (format!("{name} {run}"), corpus::prompt(run));
        local.push(hooks::hook(&embedded, &embedded.session(&session).prompt(&prompt)).0);
        let (elapsed, reply) = client.hook(&client.sandbox.session(&session).prompt(&prompt));
        remote.push(elapsed);
        injected += usize::from(reply.contains("context"));
    }
    assert!(injected >= PROMPTS / 4, "only {injected} of {PROMPTS} prompts got a memory");
    let [local, remote] = [local, remote].map(|times| Samples::from_iter(times).median());
    let ratio = significant(remote.div_duration_f64(local));
    report.row(&[&format!("{size} memories"), &report.cell(local), &report.cell(remote), &ratio, "≤ 3"]);
}

/// All at once, and without a pause. Three in ten work in the large project.
fn crowd(report: &Report, url: &str, database: &BenchDatabase) {
    let gateway = Gateway::start(url);
    let project_of = |client: usize| if client % 10 < 3 { load::LARGE } else { client as ProjectNumber };
    let work = |client: usize| {
        let round = |round: usize| {
            let (project, number) = (project_of(client), client * ROUNDS + round);
            let note = gateway.remember(project, &corpus::memory(fastrand::usize(2_000_000..3_000_000)));
            (note, timed(|| gateway.search(project, &corpus::prompt(number))))
        };
        (0..ROUNDS).map(round).collect::<Vec<_>>()
    };
    let (elapsed, rounds) = timed(|| {
        thread::scope(|scope| {
            let clients: Vec<_> = (0..CLIENTS).map(|client| scope.spawn(move || work(client))).collect();
            clients.into_iter().flat_map(|client| client.join().unwrap()).collect::<Vec<_>>()
        })
    });
    let errors: usize = rounds
        .iter()
        .map(|(note, (_, found))| usize::from(note.is_err()) + usize::from(found.is_err()))
        .sum();
    let rate = rounds.len() as f64 / elapsed.as_secs_f64();
    let outcome =
        format!("{errors} errors in {} requests; {rate:.0} notes and searches a second", 2 * rounds.len());
    report.row(&[&format!("{CLIENTS} clients that write and search"), &outcome, "no error"]);
    report.timing(
        "a search meanwhile",
        Samples::from_iter(rounds.iter().map(|(_, (time, _))| *time)).median(),
        "",
    );
    let peak = measure::process_gauge(gateway.pid(), "VmHWM") as f64 * 1024.0 / 1e6;
    report.row(&["the gateway's resident memory at its peak", &format!("{peak:.0} MB"), "< 150 MB"]);
    wait_for_vectors(database);
}

/// What whole turns cost in the large project, with their embedding. The sizing note comes from these.
fn turns(report: &Report, url: &str, database: &BenchDatabase) {
    let gauges = || {
        let busy = "SELECT active_time FROM pg_stat_database WHERE datname = current_database()";
        let log = "SELECT wal_bytes FROM pg_stat_wal";
        let passages = "SELECT sum(next_passage) FROM tenter.projects";
        [busy, log, passages].map(|query| database.number(query).unwrap())
    };
    let (before, gateway, name) = (gauges(), Gateway::start(url), random_id().to_string());
    let (client, cpu_before) = (gateway.client(load::LARGE), gateway.cpu_time());
    let (session, mut tools, mut answers) = (client.sandbox.session(&name), Vec::new(), Vec::new());
    for turn in (3_000_000..).step_by(2).take(TURNS) {
        client.hook(&session.prompt(&corpus::words(turn, 30)));
        tools
            .extend((0..TOOLS_A_TURN).map(|_| client.hook(&session.shell_result("make test", "ok", true)).0));
        answers.push(client.hook(&session.answer(&corpus::words(turn + 1, 200))).0);
    }
    wait_for_vectors(database);
    let cpu = gateway.cpu_time() - cpu_before;
    drop(gateway);
    let after = gauges();
    let [busy, log, passages] = [0, 1, 2].map(|gauge| (after[gauge] - before[gauge]) / TURNS as f64);

    report.table(
        &format!("A turn of 230 words and {TOOLS_A_TURN} tool calls, among 300,000"),
        &["path", "result"],
    );
    report.row(&["`tenter hook`, tool result", &report.cell(Samples::from_iter(tools).median())]);
    report.row(&["`tenter hook`, turn end", &report.cell(Samples::from_iter(answers).median())]);
    report.row(&["the gateway's CPU, with embedding", &readable(cpu / TURNS as u32)]);
    report.row(&["the database's busy time", &readable(Duration::from_secs_f64(busy / 1e3))]);
    report.row(&["passages", &significant(passages)]);
    report.row(&["write-ahead log", &format!("{:.0} KB", log / 1e3)]);
    let gateway = Gateway::start(url);
    let client = gateway.client(load::LARGE);
    let (elapsed, _) = timed(|| client.run(&["forget", "--session", &name, "--yes"]));
    report.row(&[&format!("`forget` of those {TURNS} turns"), &report.cell(elapsed)]);
}

fn wait_for_vectors(database: &BenchDatabase) {
    while database.number("SELECT count(*) FROM tenter.backlog").unwrap() > 0.0 {
        thread::sleep(Duration::from_millis(250));
    }
}
