//! The client that `enrich` and `lab` share, against each provider's documented errors.

use std::time::Duration;

use serde_json::json;

use crate::support::llm::*;
use crate::support::*;

const ENRICH: [&str; 4] = ["enrich", "tools", "--out", "examples.jsonl"];

fn start(api: Api, tools: usize) -> (MockLlm, Sandbox) {
    let llm = MockLlm::start(api, |_| Said::Text(r#"["do the thing"]"#.into()));
    let sandbox = llm.sandbox();
    sandbox.server("desk", (0..tools).map(|number| tool(&format!("job{number}"), "Does a job.")));
    (llm, sandbox)
}

fn enrich(llm: &MockLlm, sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.run(&llm.args(&[&ENRICH, flags].concat()))
}

#[test]
fn rate_limits_overloads_and_broken_replies_are_waited_out() {
    for api in APIS {
        let (llm, sandbox) = start(api, 1);
        let limit = api.error(429, "rate_limit_error", "Slow down.");
        llm.exchanges().faults.extend([
            limit.clone().with("retry-after", "1"),
            limit.with("retry-after-ms", "700").with("retry-after", "9999"),
            api.error(if api == Api::OpenAi { 503 } else { 529 }, "overloaded_error", "Overloaded")
                .with("retry-after", "0"),
            api.error(500, "api_error", "Internal error"),
            Fault { status: 200, headers: Vec::new(), body: r#"{"choices": [{"mess"#.into() },
        ]);
        let run = enrich(&llm, &sandbox, &[]);
        assert_has(&run.stderr, "waiting 1.0 s, because the endpoint answered 429: \"Slow down.\"");
        assert_has(run.ok(), "1 of 1 tool");
        let seen = &llm.exchanges().seen;
        assert_eq!(seen.len(), 6);
        assert!(seen[1].0 - seen[0].0 >= Duration::from_secs(1));
        assert!(seen[2].0 - seen[1].0 >= Duration::from_millis(700));
    }
}

#[test]
fn what_no_retry_can_mend_stops_the_run_at_once() {
    let (openai, anthropic, money) = (Api::OpenAi, Api::Anthropic, "add credit");
    let details =
        json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}});
    let monthly = Fault { status: 429, headers: Vec::new(), body: json!({"error": details}).to_string() };
    let limit = openai.error(429, "rate_limit_exceeded", "Limit for the day.");
    for (api, fault, remedy) in [
        (openai, openai.error(429, "insufficient_quota", "You exceeded your current quota."), money),
        (openai, openai.error(429, "credit_balance_exhausted", "No credits."), money),
        (openai, openai.error(404, "model_not_found", "No such model."), "check --llm-model"),
        (openai, limit.clone().with("retry-after", "7200"), "try again in 7200 s"),
        (openai, limit.with("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"), "try again in"),
        (openai, openai.error(307, "", "").with("location", "/v1/messages"), "follows no redirect"),
        (anthropic, monthly, money),
        (anthropic, anthropic.error(402, "billing_error", "Payment is due."), money),
        (anthropic, anthropic.error(400, "invalid_request_error", "Your credit balance is too low."), money),
        (anthropic, anthropic.error(403, "permission_error", "No."), "check the key in ANTHROPIC_API_KEY"),
    ] {
        let (llm, sandbox) = start(api, 3);
        llm.exchanges().faults.push_back(fault);
        assert_has(enrich(&llm, &sandbox, &["--jobs", "1"]).error(), remedy);
        assert_eq!(llm.take_count(), 1, "{remedy}");
    }
}

#[test]
fn a_request_that_is_too_long_costs_only_itself() {
    for api in APIS {
        let (llm, sandbox) = start(api, 3);
        llm.exchanges().faults.push_back(api.too_long());
        let run = enrich(&llm, &sandbox, &["--jobs", "1"]);
        assert_has(&run.stderr, "no examples for desk__job0: the endpoint answered 400");
        assert_has(&run.stdout, "2 of 3 tools");
        assert_eq!((run.code, llm.take_count()), (1, 3));
    }
}

#[test]
fn an_endpoint_that_refuses_or_delays_everything_is_given_up_on() {
    let api = Api::OpenAi;
    for (fault, requests, cause) in [
        (api.error(400, "invalid_request_error", "No."), 10, "10 requests in a row failed"),
        (api.error(429, "slow_down", "Wait.").with("retry-after", "0"), 9, "try again"),
    ] {
        let (llm, sandbox) = start(api, 30);
        llm.exchanges().faults.extend(vec![fault; 30]);
        assert_has(enrich(&llm, &sandbox, &["--jobs", "1"]).error(), cause);
        assert_eq!(llm.take_count(), requests);
    }
}

#[test]
fn a_model_that_wants_max_completion_tokens_gets_it() {
    let (llm, sandbox) = start(Api::OpenAi, 2);
    let message = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
    llm.exchanges().faults.push_back(Api::OpenAi.error(400, "unsupported_parameter", message));
    enrich(&llm, &sandbox, &["--jobs", "1", "--reply-tokens", "99"]).ok();
    let limits = llm
        .exchanges()
        .seen
        .iter()
        .map(|(_, body)| json!([body["max_tokens"], body["max_completion_tokens"]]))
        .collect::<Vec<_>>();
    assert_eq!(limits, [json!([99, null]), json!([null, 99]), json!([null, 99])]);
}

#[test]
fn requests_under_way_at_once_stay_within_the_cap() {
    let each = INPUT_TOKENS + OUTPUT_TOKENS;
    let money = ["--max-cost", "$0.003", "--price", "1", "--output-price", "1"];
    for cap in [&["--max-tokens", "3000"][..], &money] {
        let (llm, sandbox) = start(Api::Anthropic, 20);
        let error = enrich(&llm, &sandbox, &[cap, &["--jobs", "8", "--reply-tokens", "50"]].concat()).error();
        assert_has(&error, "so it will take more than one run");
        assert_has(&error, "the next request could pass the cap");
        let requests = llm.take_count();
        assert!((2_000..=3_000).contains(&(requests * each)), "{requests}");
        enrich(&llm, &sandbox, &[]).ok();
        assert_eq!(llm.take_count(), 20 - requests);
    }
}

#[test]
fn a_cap_that_no_request_fits_says_what_would_work() {
    let (llm, sandbox) = start(Api::OpenAi, 1);
    assert_has(enrich(&llm, &sandbox, &["--max-tokens", "2k"]).error(), "raise it, or lower --reply-tokens");
    assert_eq!(llm.take_count(), 0);
}

#[test]
fn a_model_that_only_ever_reasons_is_not_paid_for_every_tool() {
    let (llm, sandbox) = start(Api::OpenAi, 20);
    let body = json!({"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}).to_string();
    llm.exchanges().faults.extend(vec![Fault { status: 200, headers: Vec::new(), body }; 20]);
    assert_has(enrich(&llm, &sandbox, &["--jobs", "1"]).error(), "raise --reply-tokens");
    assert_eq!(llm.take_count(), 10);
}

#[test]
fn the_key_reaches_no_message_file_or_prompt() {
    for api in APIS {
        let llm = MockLlm::start(api, |_| {
            Said::Text(json!([format!("use {KEY} now"), "do the thing"]).to_string())
        });
        let sandbox = llm.sandbox().env("TOOLCRIB_LOG", "trace");
        sandbox.server("desk", [tool("job", &format!("Logs in with {KEY}."))]);
        let run = enrich(&llm, &sandbox, &[]);
        let (prompt, file) = (llm.exchanges().seen[0].1.to_string(), sandbox.read("examples.jsonl"));
        assert_eq!(file.lines().count(), 1);
        assert!(![run.stderr, run.stdout, prompt, file].concat().contains(KEY));

        let wrong = "sk-Wrong77Hh2Kd93Pp1Zs5";
        sandbox.write("examples.jsonl", "");
        let error = enrich(&llm, &sandbox.env("TOOLCRIB_LLM_KEY", wrong), &[]).error();
        assert_has(&error, "Incorrect API key provided: [redacted].\"; check the key in TOOLCRIB_LLM_KEY");
        assert!(!error.contains(wrong));
    }
}

#[test]
fn only_the_endpoint_that_is_named_is_reached() {
    let ((llm, sandbox), (proxy, _)) = (start(Api::OpenAi, 1), start(Api::OpenAi, 0));
    let sandbox = sandbox.env("HTTP_PROXY", &proxy.origin).env("http_proxy", &proxy.origin);
    let sandbox = sandbox.env("NO_PROXY", "").env("no_proxy", "");
    let with = |url: &str| sandbox.run(&[&ENRICH[..], &["--llm", url, "--llm-model", "mock"]].concat());
    assert_has(sandbox.run(&ENRICH).error(), "--llm <URL>");
    assert_has(with("localhost:11434").error(), "a URL such as http://localhost:11434/v1");
    assert_has(with(&llm.origin.replace("//", "//me:pw@")).error(), "put the key in TOOLCRIB_LLM_KEY");
    assert_eq!(llm.take_count(), 0);
    with(&format!("{}/v1", llm.origin)).ok();
    assert_eq!((llm.take_count(), proxy.take_count()), (1, 0));
}
