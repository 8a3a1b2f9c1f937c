//! Seeded plans that fail, are stopped and have their input edited, and that an honest operator
//! resumes: no write takes effect twice, and each run ends as an undisturbed one, or says why not.

use std::collections::{BTreeMap, BTreeSet};
use std::future::poll_fn;
use std::ops::Range;
use std::path::Path;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use agentbind::__private::{Recipe, run_for_json};
use agentbind::Client;
use agentbind::history::{Effect, History};
use agentbind::recipe::{Cause, Decision, Error, Tolerated};
use agentbind::tool::{Paging, Protocol, ToolInfo, Turn};
use agentbind::transport::{self, Call, ErrorKind, Reply, Transport};
use agentbind_core::plan::{Action, Input, Setter, Source, Step};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::template::Template;
use serde_json::{Value, json};

use crate::describe::{
    Describe, RecipeInfo, StepInfo, conditions, names, read, recipe_with, write,
};
use crate::dice::Dice;

fn leak(text: String) -> &'static str {
    text.leak()
}

/// A step that may read any of the `earlier` ones. The server refuses some calls of a `picky` tool.
fn random_step(dice: &mut Dice, earlier: &[StepInfo]) -> StepInfo {
    let [writes, is_idempotent, is_picky, is_paged] = [2, 3, 5, 4].map(|it| dice.roll(it) == 0);
    let id = leak(format!("{}{}", if is_picky { "picky" } else { "s" }, earlier.len()));
    let mut step =
        if writes { write(id).tool(|it| it.idempotent = is_idempotent) } else { read(id) };
    if is_picky {
        step.tolerate = &[Tolerated::Refused];
    } else if is_paged && !writes {
        let (parameter, next) = (names(&["cursor"]), Some("next".to_owned()));
        let paging = Paging { turn: Turn::Cursor, parameter, next, ..Paging::default() };
        step = StepInfo { max_pages: Some(3), ..step }.tool(|it| it.paging = Some(paging));
    }
    let is_plain = |it: &&StepInfo| it.for_each.is_none() && it.max_pages.is_none();
    let plain: Vec<_> = earlier.iter().filter(is_plain).map(|it| it.id).collect();
    let many: Vec<_> = earlier.iter().filter(|it| !is_plain(it)).map(|it| it.id).collect();
    let mut one_of = |ids: &[&'static str], sides| {
        (!ids.is_empty() && dice.roll(sides) == 0).then(|| *dice.pick(ids))
    };
    if let Some(parent) = one_of(&plain, 2) {
        step = step.maps("one", leak(format!("{parent}.id")));
    }
    if let Some(parent) = one_of(&many, 3) {
        step = step.maps("all", leak(format!("{parent}[*].id")));
    }
    if let Some(path) = one_of(&["$input.a", "$input.b"], 3) {
        step = step.maps("given", path);
    }
    let mut when = Vec::from_iter(one_of(&["$input.a > 0", "$input.b < 3"], 6));
    if let Some(parent) = one_of(&plain, 6) {
        when.push(leak(format!("{parent}.ok == true")));
        step = step.after(parent);
    }
    // These may hold equal elements, which a server cannot tell from an idempotent write's repeat.
    let mut each = one_of(&many, 5).map(|it| (it, "[*].id"));
    each = each.or(one_of(&["$input"], 4).map(|it| (it, ".ids"))).filter(|_| !step.tool.idempotent);
    each = each.or(one_of(&plain, 3).map(|it| (it, ".rows")));
    if let Some((parent, path)) = each.filter(|_| step.max_pages.is_none()) {
        step.for_each = Some(leak(format!("{parent}{path}")));
        step = step.after(parent).maps("item", "$item");
        when.extend(one_of(&["$item != 1"], 4));
    }
    let inherits = earlier.iter().any(|it| it.has_gaps && step.depends_on.contains(&it.id));
    let has_gaps = is_picky || inherits || !when.is_empty();
    let may_lose_elements = has_gaps && step.for_each.is_some();
    StepInfo { when: conditions(&when), has_gaps, may_lose_elements, ..step }
}

fn random_plan(dice: &mut Dice) -> &'static RecipeInfo {
    let mut steps = Vec::new();
    for _ in 0..2 + dice.roll(5) {
        steps.push(random_step(dice, &steps));
    }
    dice.shuffle(&mut steps);
    with_input(steps)
}

/// A random plan that another runs for each of the ids. Its writes have undos, and some steps need approval.
fn random_nested_plan(dice: &mut Dice) -> &'static RecipeInfo {
    let Recipe { plan, hooks, .. } = &**random_plan(dice);
    let mut plan = plan.clone();
    let setter = |name, path| Setter::new(name, Source::Value(Expression::parse(path).unwrap()));
    let undo = ToolInfo { name: "undo".to_owned(), ..ToolInfo::default() };
    let undo =
        Step { tool: undo.into(), setters: vec![setter("id", "$result.id")], ..Step::default() };
    for step in &mut plan.steps {
        // Two runs of it may make equal calls, which a server cannot tell from a repeat.
        Arc::make_mut(&mut step.tool).idempotent = false;
        step.undo = (!step.tool.read_only).then(|| undo.clone().into());
        let text = Source::Text(Template::parse("Go on with {$input.a}?").unwrap());
        step.approve = (dice.roll(4) == 0).then(|| Setter::new("x-approve", text));
    }
    let inner = Arc::new(Recipe { plan, hooks: hooks.clone(), read_outputs: Vec::new() });
    let each = StepInfo { for_each: Some("$input.ids"), ..write("each").maps("a", "$item") };
    let steps = vec![
        each.maps("b", "$input.b").maps("ids", "$input.ids"),
        read("last").maps("count", "length(each)").after("each"),
    ];
    let Recipe { plan, hooks, .. } = &**with_input(steps);
    let (mut plan, mut hooks) = (plan.clone(), hooks.clone());
    (plan.steps[0].action, hooks[0].inner) = (Action::Run(inner.plan.clone().into()), Some(inner));
    Box::leak(Box::new(Arc::new(Recipe { plan, hooks, read_outputs: Vec::new() })))
}

/// The same plan, where each write has an idempotency key.
fn with_keys(plan: &RecipeInfo) -> RecipeInfo {
    let (mut plan, mut hooks) = (plan.plan.clone(), plan.hooks.clone());
    for (step, hooks) in plan.steps.iter_mut().zip(&mut hooks) {
        if let Some(inner) = &mut hooks.inner {
            *inner = with_keys(inner);
            step.action = Action::Run(inner.plan.clone().into());
        } else if !step.tool.read_only {
            let tool = Arc::make_mut(&mut step.tool);
            (tool.route, step.protocol) = (Some("POST /".into()), Protocol::Rest);
            tool.wire.idempotency_key = Some("key".into());
        }
    }
    Arc::new(Recipe { plan, hooks, read_outputs: Vec::new() })
}

fn with_input(steps: Vec<StepInfo>) -> &'static RecipeInfo {
    let input = Input { names: names(&["a", "b", "ids"]), ..Input::default() };
    recipe_with(steps, |plan| plan.input = Some(input))
}

fn random_input(dice: &mut Dice) -> Value {
    let ids: Value = (0..1 + dice.roll(4)).map(|_| dice.roll(5)).collect();
    json!({ "a": dice.roll(4), "b": dice.roll(4), "ids": ids })
}

fn edited(dice: &mut Dice, input: &Value, one_of: &[&str]) -> Value {
    let (mut input, name) = (input.clone(), *dice.pick(one_of));
    match &mut input[name] {
        Value::Array(ids) => match (dice.roll(4), dice.roll(ids.len() as u64) as usize) {
            (0, at) => ids.insert(at, dice.roll(7).into()),
            (1, at) => drop(ids.remove(at)),
            (2, at) => ids[at] = 9.into(),
            _ => ids.reverse(),
        },
        number => *number = ((number.as_u64().unwrap() + 1 + dice.roll(3)) % 4).into(),
    }
    input
}

/// What befalls one attempt: at the call with this index, or after this many polls.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Trouble {
    Refused(usize),
    LostRequest(usize),
    LostReply(usize),
    Dropped(usize),
    Signal(usize),
}

/// All that can befall an attempt which goes like this one.
fn troubles(like: &Undisturbed) -> Vec<Trouble> {
    use Trouble::*;
    let faults = (0..like.calls.len()).flat_map(|it| [Refused(it), LostRequest(it), LostReply(it)]);
    faults.chain((0..like.polls).flat_map(|it| [Dropped(it), Signal(it)])).collect()
}

#[derive(Default)]
struct World {
    /// Whether a read finds something else after each write.
    reads_see_writes: bool,
    /// The seed of how long each call takes.
    timing: u64,
    trouble: Option<Trouble>,
    /// The calls of the latest attempt, as they arrived and as they ended.
    calls: Vec<String>,
    ended: Vec<String>,
    /// The writes that took effect, in order.
    writes: Vec<String>,
    /// The `id` in the result of each of those.
    ids: Vec<Value>,
    /// For each call, the result of its latest sending, if that was a write which took effect.
    latest: BTreeMap<String, Option<Value>>,
    /// The call that each idempotency key came with, and its answer.
    keys: BTreeMap<String, (String, Result<Value, transport::Error>)>,
}

impl World {
    fn serve_once(&mut self, call: Call<'_>, text: &str) -> Result<Value, transport::Error> {
        let key = call.headers().next().map(|it| it.1);
        if let Some((first, answer)) = key.and_then(|it| self.keys.get(it)) {
            assert_eq!(first, text, "one key has come with two calls");
            return answer.clone();
        }
        let answer =
            self.serve(call.tool(), text, call.arguments()["cursor"].as_u64().unwrap_or(0));
        self.keys.extend(key.map(|it| (it.to_owned(), (text.to_owned(), answer.clone()))));
        answer
    }

    fn serve(&mut self, tool: &ToolInfo, call: &str, page: u64) -> Result<Value, transport::Error> {
        let seen = if tool.read_only && self.reads_see_writes { self.writes.len() } else { 0 };
        let hash = |sum: u64, byte| sum.wrapping_mul(31).wrapping_add(u64::from(byte));
        let mut dice = Dice(call.bytes().fold(seen as u64, hash));
        if tool.name.starts_with("picky") && dice.roll(3) == 0 {
            return Err(transport::Error::refused("never"));
        }
        let rows: Value = (0..dice.roll(4)).map(|it| 8 * page + 4 * dice.roll(2) + it).collect();
        let next = (page < dice.roll(3)).then_some(page + 1);
        let result =
            json!({ "id": dice.roll(1 << 30), "ok": dice.roll(4) > 0, "rows": rows, "next": next });
        if !tool.read_only {
            // An idempotent write counts once, and where it came last, since it undoes those between.
            self.writes.retain(|it| !tool.idempotent || it != call);
            self.writes.push(call.to_owned());
            self.ids.push(result["id"].clone());
            self.latest.insert(call.to_owned(), Some(result.clone()));
        }
        Ok(result)
    }
}

#[derive(Clone)]
struct Server(Arc<Mutex<World>>);

impl Server {
    fn new(reads_see_writes: bool, timing: u64) -> Self {
        Self(Arc::new(Mutex::new(World { reads_see_writes, timing, ..World::default() })))
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets a seeded number of polls go by.
    async fn dawdle(&self) {
        let mut dice = Dice(self.world().timing);
        let mut polls = 0..dice.roll(3);
        self.world().timing = dice.0;
        poll_fn(|_| polls.next().map_or(Poll::Ready(()), |_| Poll::Pending)).await;
    }
}

impl Transport for Server {
    async fn call(&self, call: Call<'_>) -> Result<Reply, transport::Error> {
        let text = format!("{} {}", call.tool().name, call.arguments());
        let (index, trouble) = {
            let mut world = self.world();
            world.calls.push(text.clone());
            world.latest.insert(text.clone(), None);
            (world.calls.len() - 1, world.trouble)
        };
        let lost = || Err(transport::Error::new(ErrorKind::Disconnected, "lost"));
        self.dawdle().await;
        let result = match trouble {
            // A picky step would tolerate a plain refusal, and so rightly end in another way.
            Some(Trouble::Refused(at)) if at == index => Err(transport::Error::http(429, "later")),
            Some(Trouble::LostRequest(at)) if at == index => lost(),
            _ => self.world().serve_once(call, &text),
        };
        self.dawdle().await;
        self.world().ended.push(text);
        if trouble == Some(Trouble::LostReply(index)) { lost() } else { result }.map(Reply::new)
    }

    fn server(&self) -> transport::Server {
        transport::Server::new("simulation")
    }
}

/// The operator's word on steps. It holds until an attempt meets other trouble.
#[derive(Debug, Default)]
struct Words {
    done: BTreeMap<String, Value>,
    repeat: BTreeSet<String>,
    is_undoing: bool,
}

struct Undisturbed {
    output: Value,
    calls: Vec<String>,
    ended: Vec<String>,
    writes: Vec<String>,
    polls: usize,
}

/// One plan, and a tally of what became of all so far.
struct Simulation {
    seed: u64,
    dice: Dice,
    plan: &'static RecipeInfo,
    folder: tempfile::TempDir,
    counts: BTreeMap<&'static str, usize>,
    /// What has happened to the current state file, to be shown with a failure.
    story: Vec<String>,
}

impl Drop for Simulation {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("seed {}:\n{}", self.seed, self.story.join("\n"));
        }
    }
}

impl Simulation {
    /// Plays each seed, and checks that each thing happened at least so often.
    fn play(seeds: Range<u64>, play: fn(&mut Self), at_least: &[(&str, usize)]) {
        let mut counts = BTreeMap::new();
        for seed in seeds {
            let mut dice = Dice(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
            // Each write waits for the disk, so memory is much faster.
            let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
            let plan = random_plan(&mut dice);
            let mut simulation = Self { seed, dice, plan, folder, counts, story: Vec::new() };
            play(&mut simulation);
            counts = std::mem::take(&mut simulation.counts);
        }
        println!("{counts:?}");
        for (what, least) in at_least {
            assert!(counts.get(what) >= Some(least), "too few `{what}`: {counts:?}");
        }
    }

    fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    /// Polls one run by hand. It gives how that ended, unless it was dropped, and after how many polls.
    fn attempt(
        &mut self,
        server: &Server,
        input: &Value,
        state: Option<(&Path, &Words)>,
        trouble: Option<Trouble>,
    ) -> (Option<Result<Value, Error>>, usize) {
        self.count("runs");
        (server.world().calls, server.world().ended) = (Vec::new(), Vec::new());
        server.world().trouble = trouble;
        let overlap = *self.dice.pick(&[1, 2, 8, 8]);
        let client = Client::new(server.clone()).retries(0).overlap(overlap);
        let is_told = AtomicBool::new(false);
        let signal =
            poll_fn(
                |_| if is_told.load(Ordering::Relaxed) { Poll::Ready(()) } else { Poll::Pending },
            );
        let mut run = run_for_json(&client, self.plan, input.clone()).stop_on(signal);
        run = run.approve_with(|_| std::future::ready(Some(Decision::approve("the operator"))));
        if let Some((path, words)) = state {
            run = words.repeat.iter().fold(run.state_file(path), |run, it| run.repeat(it.as_str()));
            for (step, result) in &words.done {
                run = run.assume_done(step.as_str(), Some(result.into()));
            }
        }
        let mut run: Pin<Box<dyn Future<Output = _>>> =
            match state.is_some_and(|it| it.1.is_undoing) {
                true => Box::pin(async { run.undo().await.map(|_| Value::Null) }),
                false => Box::pin(async { run.await.map(|output| json!(output)) }),
            };
        let (mut polls, mut end) = (0, None);
        while end.is_none() && trouble != Some(Trouble::Dropped(polls)) {
            assert!(polls < 10_000, "the run hangs");
            is_told.fetch_or(trouble == Some(Trouble::Signal(polls)), Ordering::Relaxed);
            if let Poll::Ready(it) = run.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                end = Some(it);
            }
            polls += 1;
        }
        let (words, error) = (state.map(|it| it.1), end.as_ref().and_then(|it| it.as_ref().err()));
        let (calls, error) = (server.world().calls.join("\n    "), error.map(Error::to_string));
        self.story.push(format!("{input} {trouble:?} {words:?}\n    {calls}\n  => {error:?}"));
        (end, polls)
    }

    fn undisturbed(&mut self, input: &Value, reads_see_writes: bool) -> Undisturbed {
        let server = Server::new(reads_see_writes, self.dice.roll(1 << 30));
        let (end, polls) = self.attempt(&server, input, None, None);
        let World { calls, ended, writes, .. } = std::mem::take(&mut *server.world());
        Undisturbed { output: end.unwrap().unwrap(), calls, ended, writes, polls }
    }

    /// Runs into `first`, and resumes with the second input, through each of `later`, to the end.
    /// `wanted` is the undisturbed run of that input.
    fn disturb(
        &mut self,
        [input, next_input]: [&Value; 2],
        first: Trouble,
        mut later: Vec<Trouble>,
        wanted: &Undisturbed,
    ) {
        // After an edit a new read comes after saved writes, and would rightly find something else.
        let server = Server::new(input == next_input, self.dice.roll(1 << 30));
        let state = self.folder.path().join(format!("{}.json", self.counts["runs"]));
        let mut words = Words::default();
        if let (Some(Ok(output)), _) =
            self.attempt(&server, input, Some((&state, &words)), Some(first))
        {
            let is_as_wanted = output == wanted.output && server.world().writes == wanted.writes;
            return assert!(is_as_wanted || input != next_input, "{output}");
        }
        let done = server.world().writes.clone();
        let (changed, to_do) = (without(&done, &wanted.writes), without(&wanted.writes, &done));
        let is_changed =
            |step: &str| changed.iter().any(|it| it.split(' ').next() == step.rsplit('/').next());
        let is_in_order = wanted.writes.starts_with(&done);
        assert!(is_in_order || input != next_input, "{done:#?}");
        for _ in 0..12 {
            let trouble = later.pop();
            let (end, _) = self.attempt(&server, next_input, Some((&state, &words)), trouble);
            let writes = server.world().writes.clone();
            let new = without(&writes, &done);
            assert!(without(&new, &to_do).is_empty(), "written twice, or wrongly: {writes:#?}");
            assert!(changed.is_empty() || new.is_empty(), "{new:?} came after {changed:?} changed");
            let error = match end {
                Some(Ok(output)) => {
                    assert!(changed.is_empty(), "{changed:?} changed in silence");
                    assert_eq!((&output, &new), (&wanted.output, &to_do));
                    // An edit may put a write before one that is done, which cannot be moved.
                    assert!(writes == wanted.writes || !is_in_order, "{writes:#?}");
                    return self.count(if input == next_input { "resumed" } else { "edited" });
                }
                Some(Err(error)) => error,
                None => {
                    words = Words::default();
                    continue;
                }
            };
            let step = error.step().unwrap_or_default();
            let found = look_up(&error, wanted, &server.world());
            // A changed write that is in doubt and took effect is what `repeat` would let through.
            let may_repeat =
                found.contains(&None) && (!is_changed(step) || found.iter().all(Option::is_none));
            match (error.cause(), trouble) {
                (Cause::Interrupted { .. }, Some(Trouble::Signal(_))) => words = Words::default(),
                (Cause::Call(it), Some(_)) if it.kind() != ErrorKind::Refused => {
                    words = Words::default();
                }
                (Cause::UnknownOutcome, _) => {
                    words.done.remove(step);
                    words.repeat.remove(step);
                    match &found[0] {
                        Some(result) => _ = words.done.insert(step.to_owned(), result.clone()),
                        None if may_repeat => _ = words.repeat.insert(step.to_owned()),
                        None => return self.count("left in doubt"),
                    }
                    self.count(if found[0].is_some() { "assumed" } else { "repeated" });
                }
                (Cause::Outdated { .. }, _) if input == next_input => panic!("{error}"),
                (Cause::Outdated { .. }, _)
                    if may_repeat && words.repeat.insert(step.to_owned()) =>
                {
                    self.count("corrected");
                }
                (Cause::Outdated { .. }, _) if !is_in_order => {
                    assert_eq!(new, [""; 0], "it stopped after a new write");
                    return self.count(if changed.is_empty() { "overtaken" } else { "outdated" });
                }
                _ => panic!("{error}"),
            }
        }
        panic!("the run never ends");
    }

    /// Picks what befalls the first attempt, and up to three of the next.
    fn pick_troubles(&mut self, like: &Undisturbed) -> (Trouble, Vec<Trouble>) {
        let all = troubles(like);
        let later = (0..self.dice.roll(4)).map(|_| *self.dice.pick(&all)).collect();
        (*self.dice.pick(&all), later)
    }
}

/// What the server made of each write in doubt of the step that stopped, in the order of this run.
fn look_up(error: &Error, wanted: &Undisturbed, world: &World) -> Vec<Option<Value>> {
    let of_step = error.history().calls.iter().filter(|it| error.step() == Some(&it.step));
    let (mut calls, mut settled) = (Vec::new(), Vec::new());
    for call in of_step.filter(|it| it.effect != Effect::None) {
        let list = if call.effect == Effect::Unknown { &mut calls } else { &mut settled };
        list.push(format!("{} {}", call.tool, call.arguments));
    }
    let left = without(&wanted.calls, &settled);
    calls.sort_by_key(|call| left.iter().position(|it| it == call).unwrap_or(usize::MAX));
    calls.iter().map(|it| world.latest[it].clone()).collect()
}

/// `all` in its order, less one equal element for each of `some`.
fn without(all: &[String], some: &[String]) -> Vec<String> {
    let mut some = some.to_vec();
    let mut take =
        |it: &String| some.iter().position(|other| other == it).map(|at| some.remove(at));
    all.iter().filter(|it| take(it).is_none()).cloned().collect()
}

#[test]
fn the_order_of_outcomes_changes_neither_the_calls_nor_the_output() {
    let play = |it: &mut Simulation| {
        let input = random_input(&mut it.dice);
        let [mut one, mut other] = [(); 2].map(|()| it.undisturbed(&input, true));
        one.calls.sort();
        other.calls.sort();
        assert_eq!((one.calls, one.writes, one.output), (other.calls, other.writes, other.output));
        if one.ended != other.ended {
            it.count("reordered");
        }
    };
    Simulation::play(0..1000, play, &[("reordered", 200)]);
}

#[test]
fn a_run_that_is_disturbed_at_any_point_ends_as_an_undisturbed_one() {
    let play = |it: &mut Simulation| {
        let input = random_input(&mut it.dice);
        let wanted = it.undisturbed(&input, true);
        for trouble in troubles(&wanted) {
            it.story.truncate(1);
            it.disturb([&input; 2], trouble, Vec::new(), &wanted);
        }
    };
    let at_least = [("resumed", 200), ("assumed", 15), ("repeated", 20)];
    Simulation::play(10_000..10_010, play, &at_least);
}

#[test]
fn a_run_that_is_disturbed_again_and_again_does_too() {
    let play = |it: &mut Simulation| {
        let input = random_input(&mut it.dice);
        let wanted = it.undisturbed(&input, true);
        let (first, later) = it.pick_troubles(&wanted);
        it.disturb([&input; 2], first, later, &wanted);
    };
    let at_least = [("resumed", 200), ("assumed", 15), ("repeated", 20)];
    Simulation::play(20_000..20_270, play, &at_least);
}

#[test]
fn with_idempotency_keys_it_never_needs_the_operator() {
    let play = |it: &mut Simulation| {
        let plan = if it.dice.roll(3) == 0 { random_nested_plan(&mut it.dice) } else { it.plan };
        it.plan = Box::leak(Box::new(with_keys(plan)));
        let input = random_input(&mut it.dice);
        let wanted = it.undisturbed(&input, true);
        let (first, later) = it.pick_troubles(&wanted);
        it.disturb([&input; 2], first, later, &wanted);
        assert!(
            ["assumed", "repeated", "left in doubt"]
                .iter()
                .all(|word| !it.counts.contains_key(word))
        );
    };
    Simulation::play(70_000..70_250, play, &[("resumed", 150)]);
}

#[test]
fn an_edited_input_goes_on_or_stops_before_any_new_write() {
    let play = |it: &mut Simulation| {
        let input = random_input(&mut it.dice);
        let next_input = edited(&mut it.dice, &input, &["a", "b", "ids"]);
        let wanted = it.undisturbed(&next_input, input == next_input);
        let (first, later) = it.pick_troubles(&wanted);
        it.disturb([&input, &next_input], first, later, &wanted);
    };
    let at_least = [("edited", 300), ("outdated", 30), ("corrected", 3)];
    Simulation::play(30_000..30_500, play, &at_least);
}

/// Random plans seldom have one write in doubt when another of its step is lost.
#[test]
fn so_does_an_edited_fan_out_whose_writes_keep_getting_lost() {
    let play = |it: &mut Simulation| {
        let each = StepInfo { for_each: Some("$input.ids"), ..write("each").maps("item", "$item") };
        it.plan = with_input(vec![each, write("last").maps("all", "each[*].id")]);
        let input = random_input(&mut it.dice);
        let next_input = edited(&mut it.dice, &input, &["ids"]);
        let wanted = it.undisturbed(&next_input, input == next_input);
        let losses = [0, 1].map(|at| [Trouble::LostRequest(at), Trouble::LostReply(at)]).concat();
        let [first, later @ ..] = [(); 4].map(|()| *it.dice.pick(&losses));
        it.disturb([&input, &next_input], first, later.into(), &wanted);
    };
    let at_least = [("edited", 100), ("outdated", 20), ("corrected", 10)];
    Simulation::play(40_000..40_220, play, &at_least);
}

#[test]
fn so_do_runs_of_an_inner_plan_that_ask_for_approval() {
    let play = |it: &mut Simulation| {
        it.plan = random_nested_plan(&mut it.dice);
        let input = random_input(&mut it.dice);
        let is_edited = it.dice.roll(2) == 0;
        let next_input =
            if is_edited { edited(&mut it.dice, &input, &["b", "ids"]) } else { input.clone() };
        let wanted = it.undisturbed(&next_input, input == next_input);
        let (first, later) = it.pick_troubles(&wanted);
        it.disturb([&input, &next_input], first, later, &wanted);
    };
    let at_least = [("resumed", 50), ("edited", 20), ("outdated", 5), ("assumed", 3)];
    Simulation::play(50_000..50_200, play, &at_least);
}

#[test]
fn an_undo_that_is_disturbed_takes_back_each_write_once_and_latest_first() {
    let play = |it: &mut Simulation| {
        it.plan = random_nested_plan(&mut it.dice);
        let (input, server) = (random_input(&mut it.dice), Server::new(true, it.seed));
        let like = it.undisturbed(&input, true);
        let (first, mut later) = it.pick_troubles(&like);
        let state = it.folder.path().join("state.json");
        it.attempt(&server, &input, Some((&state, &Words::default())), Some(first));
        let wanted: Vec<_> = server
            .world()
            .ids
            .iter()
            .rev()
            .map(|id| format!("undo {}", json!({ "id": id })))
            .collect();
        server.world().writes.clear();
        for _ in 0..12 {
            // The operator looks up each call in doubt, and has all others left as they are.
            let mut words = Words { is_undoing: true, ..Words::default() };
            let Ok(history) = History::open(&state) else { return };
            for call in history.calls.iter().filter(|it| it.effect == Effect::Unknown) {
                match server.world().latest.get(&format!("{} {}", call.tool, call.arguments)) {
                    Some(Some(result))
                        if call.is_undo || wanted[0].contains(&result["id"].to_string()) =>
                    {
                        words.done.insert(call.step.clone(), result.clone());
                    }
                    _ => _ = words.repeat.insert(call.step.clone()),
                }
            }
            let trouble = later.pop();
            match it.attempt(&server, &input, Some((&state, &words)), trouble).0 {
                Some(Ok(_)) => {
                    assert_eq!(server.world().writes, wanted);
                    return it.count(if wanted.len() > 1 { "undone" } else { "trivial" });
                }
                Some(Err(error)) => assert!(trouble.is_some(), "{error}"),
                None => {}
            }
        }
        panic!("the undo never ends");
    };
    Simulation::play(60_000..60_150, play, &[("undone", 40)]);
}
