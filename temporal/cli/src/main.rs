//! The `agentbind-temporal` command: a worker for a folder of manifests, and what Temporal's own command cannot do.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use agentbind::Json;
use agentbind::recipe::Decision;
use agentbind_cli::worker::{self, Failure, Manifests, Outcome, counted, print_pretty, status};
use agentbind_temporal::{Error, Handle, Key, Temporal, Waiting};
use clap::{Parser, Subcommand};

const SETTINGS: &str =
    "It connects by TEMPORAL_ADDRESS and the other settings of Temporal's own command.
AGENTBIND_TEMPORAL_KEY holds the key for secrets, as `openssl rand -base64 32` prints one.";

/// Runs recipes on Temporal
#[derive(Parser)]
#[command(name = "agentbind-temporal", version, styles = worker::HELP_STYLES, after_help = SETTINGS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the recipes of a folder for a task queue
    #[command(
        after_help = "Example:\n  agentbind-temporal worker manifests --task-queue orders --base-url http://localhost:8080"
    )]
    Worker(Box<Worker>),
    /// Encrypt the JSON on standard input, for a start or an update
    #[command(after_help = "Example:\n  agentbind-temporal seal --recipe order < order.json")]
    Seal {
        /// Print the input of a workflow that runs this recipe
        #[arg(long, value_name = "ID")]
        recipe: Option<String>,
    },
    /// Wait for a run's end, and print its output, however large
    #[command(after_help = "Example:\n  agentbind-temporal output order-17")]
    Output {
        /// The id of its workflow
        id: String,

        /// Print the output's secrets, and not stand-ins
        #[arg(long)]
        show_secrets: bool,
    },
    /// Decide the approval at which a run waits
    #[command(
        after_help = "Example:\n  agentbind-temporal approve order-17 --by on-call --comment 'We are out of it.'"
    )]
    Approve {
        #[command(flatten)]
        run: Asking,

        /// Refuse the calls
        #[arg(long)]
        reject: bool,

        /// Who decides
        #[arg(long, value_name = "NAME")]
        by: String,

        /// Why
        #[arg(long, value_name = "TEXT")]
        comment: Option<String>,
    },
    /// Say that a write in doubt had no effect, so that it is sent again
    #[command(after_help = "Example:\n  agentbind-temporal repeat order-17")]
    Repeat(Asking),
    /// Say that a write in doubt took effect
    #[command(
        after_help = "Example:\n  agentbind-temporal assume-done order-17 --result order.json"
    )]
    AssumeDone {
        #[command(flatten)]
        run: Asking,

        /// Its result, if a later step or an undo needs that
        #[arg(long, value_name = "FILE")]
        result: Option<PathBuf>,
    },
    /// Take back a run's writes, also after its end
    #[command(after_help = "Example:\n  agentbind-temporal undo order-17")]
    Undo {
        /// The id of its workflow
        id: String,

        /// Go on with an undo that has stopped at this step, whose writes you have taken back
        #[arg(long, value_name = "STEP")]
        by_hand: Option<String>,
    },
    /// Go on with a run that failed or was cancelled after a write
    #[command(after_help = "Example:\n  agentbind-temporal resume order-17")]
    Resume {
        /// The id of its workflow
        id: String,
    },
    /// Print what a run has done, however much
    #[command(after_help = "Example:\n  agentbind-temporal inspect order-17")]
    Inspect {
        /// The id of its workflow
        id: String,
    },
}

#[derive(clap::Args)]
struct Asking {
    /// The id of its workflow
    #[arg(value_name = "ID")]
    run: String,

    /// Answer only the wait with this id, as `inspect` shows it
    #[arg(long = "id", value_name = "WAIT")]
    wait: Option<String>,
}

#[derive(clap::Args)]
struct Worker {
    /// The queue to take work from
    #[arg(long, value_name = "NAME")]
    task_queue: String,

    /// How many calls to make at once [default: 100]
    #[arg(long, value_name = "N")]
    slots: Option<usize>,

    /// After what silence of a worker its call is lost [default: 30]
    #[arg(long, value_name = "SECONDS")]
    lost_after: Option<u64>,

    /// How long an ended run can be resumed or undone [default: 604800]
    #[arg(long, value_name = "SECONDS")]
    keep_for: Option<u64>,

    #[command(flatten)]
    manifests: Manifests,
}

#[tokio::main]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    worker::start_logging();
    let outcome = match cli.command {
        Command::Worker(arguments) => work(*arguments).await,
        Command::Seal { recipe } => seal(recipe),
        Command::Output { id, show_secrets } => output(id, show_secrets).await,
        Command::Approve { run, reject, by, comment } => {
            let mut decision = if reject { Decision::reject(by) } else { Decision::approve(by) };
            decision.comment = comment;
            let verb = if reject { "Rejected" } else { "Approved" };
            run.answer(verb, async |run, it| run.decide(it, &decision).await).await
        }
        Command::Repeat(run) => run.answer("Repeating", async |run, it| run.repeat(it).await).await,
        Command::AssumeDone { run, result } => assume_done(run, result).await,
        Command::Undo { id, by_hand } => undo(id, by_hand).await,
        Command::Resume { id } => resume(id).await,
        Command::Inspect { id } => inspect(id).await,
    };
    outcome.map_or_else(worker::report, |()| ExitCode::SUCCESS)
}

async fn work(Worker { task_queue, slots, lost_after, keep_for, manifests }: Worker) -> Outcome {
    let (snapshots, client) = manifests.load()?;
    let temporal = Temporal::connect(&task_queue).await.map_err(Failure::input)?;
    let worker = temporal.worker_of_snapshots(snapshots.iter().map(String::as_str), client);
    let mut worker =
        slots.into_iter().fold(worker.map_err(Failure::input)?, agentbind_temporal::Worker::slots);
    worker = lost_after
        .into_iter()
        .fold(worker, |it, seconds| it.lost_after(Duration::from_secs(seconds)));
    worker =
        keep_for.into_iter().fold(worker, |it, seconds| it.keep_for(Duration::from_secs(seconds)));
    let mut signals = worker::Signals::new().map_err(Failure::input)?;
    status(
        "Working",
        &format!("{} on the task queue `{task_queue}`", counted(snapshots.len(), "recipe")),
    );
    let stop = async move {
        signals.next().await;
        status("Stopping", "once the calls in flight have ended; a second signal stops it now");
        tokio::spawn(async move {
            signals.next().await;
            agentbind::__private::kill_servers();
            std::process::exit(1)
        });
    };
    worker.run_until(stop).await.map_err(Failure::input)
}

fn seal(recipe: Option<String>) -> Outcome {
    let key = Key::from_env().map_err(Failure::usage)?;
    let key = key.ok_or_else(|| Failure::usage("`AGENTBIND_TEMPORAL_KEY` is not set"))?;
    let json = read_json(Ok(io::stdin()), "standard input")?;
    let recipe = recipe.map(|it| ("recipe", Json::string(&it)));
    print_pretty(&Json::object(
        recipe.into_iter().chain([("sealed", Json::string(&key.seal(json.as_str())))]),
    ))
}

async fn find(id: String) -> Outcome<Handle<Json>> {
    Ok(Temporal::connect("").await.map_err(Failure::input)?.find_json(id))
}

async fn output(id: String, shows_secrets: bool) -> Outcome {
    let run = find(id).await?;
    let run = if shows_secrets { run.allow_stand_ins() } else { run.hide_secrets() };
    let tell = async {
        let mut told = None;
        loop {
            tokio::time::sleep(Duration::from_secs(2)).await;
            if let Ok(waiting) = run.waiting().await
                && waiting != told
            {
                waiting.iter().for_each(|it| status("Waiting", &it.reason));
                told = waiting;
            }
        }
    };
    tokio::select! {
        output = run.output() => print_pretty(&output.map_err(failure)?),
        never = tell => never,
    }
}

async fn inspect(id: String) -> Outcome {
    let run = find(id).await?;
    print_pretty(&run.inspect().await.map_err(Failure::input)?)
}

impl Asking {
    async fn answer(
        self,
        verb: &str,
        order: impl AsyncFnOnce(&Handle<Json>, &Waiting) -> Result<(), Error>,
    ) -> Outcome {
        let run = find(self.run).await?;
        let mut waiting = run
            .waiting()
            .await
            .map_err(failure)?
            .ok_or_else(|| Failure::input("the run waits for nothing"))?;
        waiting.id = self.wait.unwrap_or(waiting.id);
        order(&run, &waiting).await.map_err(failure)?;
        status(verb, waiting.place.as_deref().unwrap_or_default());
        Ok(())
    }
}

async fn assume_done(run: Asking, result: Option<PathBuf>) -> Outcome {
    let read = |path: PathBuf| read_json(File::open(&path), &format!("`{}`", path.display()));
    let result = result.map(read).transpose()?;
    run.answer("Assumed", async |run, it| run.assume_done(it, result).await).await
}

async fn undo(id: String, by_hand: Option<String>) -> Outcome {
    let run = find(id).await?;
    if let Some(step) = by_hand {
        run.assume_undone(&step).await.map_err(failure)?;
        status(
            "Undoing",
            "the other writes; `agentbind-temporal output` waits for the end of that",
        );
        return Ok(());
    }
    worker::print(&worker::writes(&run.undo().await.map_err(failure)?))
}

async fn resume(id: String) -> Outcome {
    find(id.clone()).await?.resume().await.map_err(Failure::input)?;
    status("Resumed", &format!("`agentbind-temporal output {id}` waits for its end"));
    Ok(())
}

fn read_json(source: io::Result<impl Read>, name: &str) -> Outcome<Json> {
    let text = source.and_then(io::read_to_string);
    let json = text.and_then(|it| Ok(it.trim_start_matches('\u{feff}').parse()?));
    json.map_err(|cause| Failure::input(format!("cannot read {name}: {cause}")))
}

fn failure(error: Error) -> Failure {
    if !matches!(error, Error::Waits(_)) {
        return Failure::input(error);
    }
    status("Waiting", &error.to_string());
    status(
        "Next",
        "`agentbind-temporal assume-done` if it did, or `repeat` if it did not; the undo then goes on",
    );
    Failure::Waiting
}
