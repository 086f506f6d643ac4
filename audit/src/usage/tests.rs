use toolcrib_index::Match;
use toolcrib_index::usage::{Event, EventKind, Outcome, SearchEvent};

use super::session;

fn event(at: u64, kind: EventKind) -> Event {
    Event { at, process: "p".into(), caller: "c".into(), kind }
}

fn search(number: u64, shown: &[&str]) -> Event {
    let shown = shown.iter().map(|&id| id.to_owned()).collect();
    let search =
        SearchEvent { number, query: "q".into(), offset: 0, verdict: Match::Strong, shown, tokens: 100 };
    event(0, EventKind::Search(search))
}

fn call(at: u64, id: &str, outcome: Outcome, search: Option<u64>) -> Event {
    event(at, EventKind::Call { id: id.into(), outcome, search })
}

#[test]
fn an_answer_is_paid_for_in_every_later_request_of_its_session() {
    let ok = |at| call(at, "a", Outcome::Ok, None);
    let events = [search(1, &["a"]), ok(0), search(2, &["b"]), ok(0), ok(10_000)];
    let sent: Vec<_> = session::split(&events).iter().map(|session| session.answer_tokens_sent()).collect();
    assert_eq!(sent, [4 * 100 + 2 * 100, 0]);
}

#[test]
fn a_tool_is_passed_over_only_if_the_search_came_to_nothing() {
    let events = [
        search(1, &["read_again"]),
        search(2, &["read_again"]),
        call(0, "read_again", Outcome::Ok, Some(2)),
        search(3, &["first", "second"]),
        call(0, "second", Outcome::Ok, Some(3)),
        search(4, &["ignored", "second"]),
    ];
    assert_eq!(session::split(&events)[0].found_not_called(), ["ignored"]);
}

#[test]
fn only_the_same_caller_in_the_same_session_recovers() {
    let failed = call(0, "a", Outcome::ToolError, None);
    let unrecovered = |next: Event| {
        session::split(&[failed.clone(), next])
            .iter()
            .map(|session| session.not_recovered().count())
            .sum::<usize>()
    };
    assert_eq!(unrecovered(call(60, "a", Outcome::Ok, None)), 0);
    assert_eq!(unrecovered(call(60, "a", Outcome::Denied, None)), 1);
    assert_eq!(unrecovered(call(10_000, "a", Outcome::Ok, None)), 1);
    assert_eq!(unrecovered(Event { caller: "other".into(), ..call(60, "a", Outcome::Ok, None) }), 1);
}
