//! The machine alone, with plain values for outcomes.

use std::sync::Arc;

use agentbind_core::plan::{Plan, Setter, Source, Step, ToolInfo};
use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::expression::Expression;
use serde_json::{Value, json};

use super::{Call, Given, Machine, Next, Outcome, Sending, Setup, StepSetup, Steps, Verdict};
use crate::hooks::{Hooks, Recipe};
use crate::json::Json;
use crate::transport::{Error, Reply};

fn write(id: &str) -> Step {
    Step { id: id.to_owned(), ..Step::default() }
}

fn read(id: &str) -> Step {
    let tool = ToolInfo { read_only: true, ..ToolInfo::default() };
    Step { tool: Arc::new(tool), ..write(id) }
}

/// `step` with the parameter `x`, after the step at `parent`.
fn mapping(step: Step, parent: usize, path: &str) -> Step {
    let setter = Setter::new("x", Source::Value(Expression::parse(path).unwrap()));
    Step { depends_on: vec![parent], setters: vec![setter], ..step }
}

/// `step` for each element of the first step, which is `list`.
fn fan_out(step: Step) -> Step {
    Step { each: Some(Expression::parse("list").unwrap()), ..mapping(step, 0, "$item") }
}

fn with_machine<T>(steps: &[Step], test: impl FnOnce(Machine<'_>) -> T) -> T {
    let plan = Plan { steps: steps.to_vec(), ..Plan::default() };
    let hooks = vec![Hooks::default(); steps.len()];
    let parameters = vec![Some(Json::null()); steps.len()];
    let set_up = |step: &Step| {
        let (protocol, read_only) = (step.protocol, step.tool.read_only);
        let sending = Sending {
            protocol,
            route: None,
            read_only,
            repeatable: read_only,
            idempotency_key: None,
        };
        Some(StepSetup { sending, until: None, has_stand_ins: false })
    };
    test(Machine::new(&Setup {
        all: &Steps::of(&Arc::new(Recipe { plan, hooks, read_outputs: Vec::new() })),
        given: &Given { parameters, input: json!({}).into(), is_whole: true, ..Given::default() },
        steps: steps.iter().map(set_up).collect(),
        secrets: &[],
        overlap: 8,
        max_calls: 100,
        is_ordered: true,
        is_undoing: false,
        salt: None,
    }))
}

/// All that it asks for before it has to wait.
fn asked(machine: &mut Machine<'_>) -> Vec<Call> {
    std::iter::from_fn(|| if let Next::Call(call) = machine.next() { Some(call) } else { None })
        .collect()
}

fn only_call(machine: &mut Machine<'_>) -> Call {
    let mut calls = asked(machine);
    assert_eq!(calls.len(), 1);
    calls.remove(0)
}

fn reply(machine: &mut Machine<'_>, call: Call, value: Value) {
    assert!(matches!(machine.answer(call, &Outcome::Reply(Reply::new(value))), Verdict::Taken));
}

#[test]
fn a_write_waits_for_the_reads_before_it_and_those_after_it_wait_for_the_write() {
    with_machine(&[read("a"), read("b"), write("w"), read("c"), read("d")], |mut machine| {
        for expected in [&[0, 1][..], &[2], &[3, 4]] {
            let calls = asked(&mut machine);
            assert_eq!(calls.iter().map(|it| it.step).collect::<Vec<_>>(), expected);
            for call in calls {
                assert!(matches!(machine.next(), Next::Wait));
                reply(&mut machine, call, json!(1));
            }
        }
        assert!(matches!(machine.next(), Next::End) && machine.stopped().is_none());
    });
}

#[test]
fn every_order_of_outcomes_gives_the_same_calls() {
    let (each, last) = (fan_out(read("each")), mapping(write("last"), 1, "each[*]"));
    let steps = [read("list"), each, mapping(read("other"), 0, "list[1]"), last];
    // The digits of `order` pick the call that ends next, of at most four.
    for mut order in 0..24 {
        let mut calls = with_machine(&steps, |mut machine| {
            let (mut open, mut calls) = (asked(&mut machine), Vec::new());
            while !open.is_empty() {
                let pick = order % open.len();
                order /= open.len();
                let call = open.remove(pick);
                calls.push(format!("{} {}", steps[call.step].id, call.arguments));
                let result = call.element.map_or(json!([1, 2, 3]), |it| json!(it * 10));
                reply(&mut machine, call, result);
                open.extend(asked(&mut machine));
            }
            calls
        });
        assert_eq!(calls.pop().unwrap(), r#"last {"x":[0,10,20]}"#);
        calls.sort();
        let each = [r#"each {"x":1}"#, r#"each {"x":2}"#, r#"each {"x":3}"#];
        assert_eq!(calls, [&each[..], &["list {}", r#"other {"x":2}"#]].concat());
    }
}

#[test]
fn the_earliest_failure_counts_whenever_it_arrives() {
    for first in 0..3 {
        let steps = [read("list"), fan_out(read("each")), mapping(read("other"), 0, "list[0]")];
        with_machine(&steps, |mut machine| {
            let list = only_call(&mut machine);
            reply(&mut machine, list, json!([1, 2]));
            let mut calls = asked(&mut machine);
            calls.rotate_left(first);
            for call in calls {
                assert!(matches!(machine.next(), Next::Wait));
                let verdict = machine.answer(call, &Outcome::Error(Error::refused("no")));
                let Verdict::Refused(call, _, cause) = verdict else { panic!("it is tolerated") };
                machine.fail(call, cause, None);
            }
            assert!(matches!(machine.next(), Next::End));
            let stop = machine.stopped().unwrap();
            assert_eq!((stop.step, stop.position.element), (Some(1), Some(0)));
        });
    }
}

#[test]
fn a_poll_is_handed_back_until_its_condition_holds() {
    let condition = Condition::parse("job.state == \"done\"").unwrap();
    let until = vec![condition];
    let steps = [Step { until, ..read("job") }, mapping(read("next"), 0, "job.state")];
    with_machine(&steps, |mut machine| {
        let mut call = only_call(&mut machine);
        for (result, is_unknown) in [(json!({ "state": "busy" }), false), (Value::Null, true)] {
            let verdict = machine.answer(call, &Outcome::Reply(Reply::new(result)));
            let Verdict::Pending(again, _, unknown) = verdict else { panic!("the poll has ended") };
            assert_eq!(unknown.is_some(), is_unknown);
            assert!(matches!(machine.next(), Next::Wait) && machine.result(0).is_none());
            call = again;
        }
        reply(&mut machine, call, json!({ "state": "done" }));
        assert_eq!(only_call(&mut machine).arguments, json!({ "x": "done" }));
    });
}

#[test]
fn a_fan_out_of_writes_goes_one_at_a_time() {
    with_machine(&[read("list"), fan_out(write("each"))], |mut machine| {
        let list = only_call(&mut machine);
        reply(&mut machine, list, json!(["a", "b", "c"]));
        for (element, item) in ["a", "b", "c"].into_iter().enumerate() {
            let call = only_call(&mut machine);
            assert_eq!(call.element, Some(element));
            assert_eq!(call.arguments, json!({ "x": item }));
            reply(&mut machine, call, json!(element));
        }
        assert_eq!(machine.result(1).unwrap().json(), json!([0, 1, 2]));
    });
}
