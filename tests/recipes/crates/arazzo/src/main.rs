//! Outputs that are whole responses, of any status, in their generated types.

mod bindings;

use agentbind::Client;
use agentbind::exact::json;
use agentbind::testing::Mock;
use agentbind::transport::{Error, Reply};
use bindings::recipes::{all, any_status, nested, recovers, silent, spread, whole};
use bindings::tools::jobs::get_job::Output as Job;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), agentbind::Error> {
    let mock = Mock::new().on(&silent::_1st::TOOL, |_| Ok(Default::default()));
    let client = Client::new(mock.on_reply("getJob", |args| match args["id"].as_u64() {
        Some(1) => Ok(Reply::new(json!({ "count": 5 })).with_status(200)),
        Some(2) => Ok(Reply::new(json!({ "count": 5 })).with_status(202)),
        _ => Err(Error::http(404, "").with_reply(Reply::new(json!({ "reason": "gone" })).with_status(404))),
    }));
    let gone = json!({ "reason": "gone" });

    // Both bodies fit both schemas, so only the status tells them apart.
    let done = whole::run(&client, whole::Input::new(1)).await?;
    let waiting = whole::run(&client, whole::Input::new(2)).await?;
    assert!(matches!((&done.job, &waiting.job), (Job::Done(_), Job::Waiting(_))));
    assert_eq!((done.status, waiting.status), (Some(200), Some(202)));

    let lost = any_status::run(&client, any_status::Input::new(3)).await?;
    assert_eq!((&lost.body, &lost.reason), (&gone, &gone["reason"]));

    assert_eq!(recovers::run(&client, recovers::Input::new(3)).await?.job, None);
    assert_eq!(recovers::run(&client, recovers::Input::new(2)).await?.job.as_ref(), Some(&waiting.job));
    assert_eq!(recovers::MAX_CALLS, Some(2));
    let silent::Output {} = silent::run(&client, silent::Input::new()).await?;

    let inner = nested::run(&client, nested::Input::new()).await?;
    assert_eq!((&inner.waiting, &inner.lost, &*inner.fixed), (&waiting.job, &gone, "plain text"));

    let steps = all::run(&client, all::Input::new()).await?;
    assert_eq!((steps.waiting, steps.lost, steps.recovered.job), (waiting, lost, None));

    // The operation's own type knows nothing of a header that the step adds.
    let client = Client::new(Mock::new().on(&spread::put::TOOL, |arguments| {
        let arguments = agentbind::exact::to_value(&arguments);
        let mut values: Vec<_> = arguments.as_object().unwrap().values().map(|it| it.as_u64()).collect();
        values.sort();
        assert_eq!((arguments["id"].as_u64(), values), (Some(1), vec![Some(1), Some(2), Some(9)]));
        Ok(Default::default())
    }));
    spread::run(&client, spread::Input { job: json!({ "id": 9 }), key: "invented".into() }).await?;
    Ok(())
}
