//! Verdicts on small catalogs, each with the near miss that must be left alone.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value, json};
use toolcrib_catalog::{Catalog, Tool};

use super::*;

/// A tool from `server__name` and parameters such as `id! tags[] method!=get|list`, where `!` is required
/// and `?` is a flag.
fn tool(id: &str, parameters: &str, description: &str) -> Tool {
    let (server, name) = id.split_once("__").expect("an id");
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for parameter in parameters.split_whitespace() {
        let (head, values) = parameter.split_once('=').unwrap_or((parameter, ""));
        let key = head.trim_end_matches(['!', '[', ']', '?']);
        let kind = if head.contains("[]") {
            "array"
        } else if head.contains('?') {
            "boolean"
        } else {
            "string"
        };
        let mut schema = json!({"type": kind});
        if !values.is_empty() {
            schema["enum"] = values.split('|').collect::<Value>();
        }
        properties.insert(key.to_owned(), schema);
        required.extend(head.contains('!').then_some(key));
    }
    let schema = json!({"type": "object", "properties": properties, "required": required});
    Tool::new(server, &json!({"name": name, "description": description, "inputSchema": schema}))
        .expect("a tool")
}

fn run(tools: Vec<Tool>) -> (Catalog, Overlaps) {
    let catalog = Catalog::new(tools, &mut Vec::new());
    let overlaps = find(&catalog, None, &|_, _| {}, true);
    (catalog, overlaps)
}

/// A line a pair, which ends in `!` if it is enough for a drop, and in `?` if it is confusable.
fn verdicts(tools: impl Into<Vec<Tool>>) -> Vec<String> {
    let (catalog, overlaps) = run(tools.into());
    let id = |position: usize| catalog.tools()[position].id();
    let line = |pair: &Pair| {
        let sure = if pair.confidence >= DROP_CONFIDENCE { "!" } else { "" };
        let confusable = if pair.confusable { "?" } else { "" };
        format!("{} {:?} {}{sure}{confusable}", id(pair.a), pair.relation, id(pair.b))
    };
    overlaps.pairs.iter().map(line).collect()
}

fn billing() -> Vec<Tool> {
    vec![
        tool("acme__create_invoice", "customer!", "Create an invoice in Acme."),
        tool("acme-old__acme_add_invoice", "customer!", "Adds an invoice in Acme."),
        tool("zenith-old__create_invoice", "customer!", "Create an invoice in Zenith."),
        tool("acme__create_invoice_note", "invoice!", "Create an invoice note in Acme."),
    ]
}

#[test]
fn one_job_is_a_duplicate_on_one_system_and_an_analog_on_another() {
    assert_eq!(
        verdicts(billing()),
        [
            "acme-old__acme_add_invoice Duplicate acme__create_invoice!",
            "acme-old__acme_add_invoice Analog zenith-old__create_invoice",
            "acme__create_invoice Analog zenith-old__create_invoice",
        ]
    );
}

#[test]
fn equal_short_definitions_on_two_systems_are_confusable() {
    let tools = ["crm", "erp"].map(|server| tool(&format!("{server}__query"), "sql!", "Run a query."));
    assert_eq!(verdicts(tools), ["crm__query Analog erp__query?"]);
}

#[test]
fn products_of_one_maker_are_different_systems() {
    let tools = [
        tool("acme-mail__list_folders", "", "List folders in Acme Mail."),
        tool("acme-drive__list_folders", "", "List folders in Acme Drive."),
    ];
    assert_eq!(verdicts(tools), ["acme-drive__list_folders Analog acme-mail__list_folders"]);
}

#[test]
fn an_enum_value_covers_a_tool_unless_it_is_an_http_method() {
    let tools = [
        tool("s__order_read", "id! method!=get|get_items", "Read an order."),
        tool("s__get_order_items", "id!", "The items of an order."),
        tool("s__list_items", "", "Every item on sale."),
        tool("s__update_hook", "id! method=GET|POST|DELETE", "Update a hook."),
        tool("s__delete_hook", "id!", "Delete a hook."),
    ];
    assert_eq!(verdicts(tools), ["s__get_order_items Subsumed s__order_read!"]);
}

#[test]
fn a_setter_is_covered_only_by_a_tool_with_its_field() {
    let tools = [
        tool("s__update_order", "id! status note", "Update an order."),
        tool("s__set_order_status", "id! status!", "Set the status."),
        tool("s__set_order_owner", "id! owner!", "Set the owner."),
    ];
    assert_eq!(verdicts(tools), ["s__set_order_status Subsumed s__update_order!"]);
}

#[test]
fn a_batch_or_a_variant_is_reported_but_drops_nothing() {
    let tools = [
        tool("s__delete_row", "id!", "Delete a row."),
        tool("s__delete_rows", "ids[]!", "Delete rows."),
        tool("s__list_tables", "db!", "List the tables of a database."),
        tool("s__list_tables_with_sizes", "db! sort", "List the tables of a database, with sizes."),
    ];
    assert_eq!(
        verdicts(tools),
        ["s__delete_row Subsumed s__delete_rows", "s__list_tables Subsumed s__list_tables_with_sizes"]
    );
}

#[test]
fn a_tool_that_creates_or_updates_covers_one_that_creates() {
    let tools = [
        tool("s__create_page", "title!", "Create a page."),
        tool("s__update_page", "title!", "Create or update a page."),
        tool("s__create_space", "title!", "Create a space."),
    ];
    assert_eq!(verdicts(tools), ["s__create_page Subsumed s__update_page"]);
}

/// The relation of two tools of one server, each written as `name(parameters) description`.
fn relation(narrow: &str, wide: &str) -> String {
    let parse = |text: &str| {
        let (name, rest) = text.split_once('(').expect("a name");
        let (parameters, description) = rest.split_once(')').expect("parameters");
        tool(&format!("s__{name}"), parameters, description)
    };
    let tools = [narrow, wide].map(parse);
    let expected = format!("{} Subsumed {}", tools[0].id(), tools[1].id());
    verdicts(tools).concat().replace(&expected, "subsumed")
}

#[test]
fn each_sign_of_a_narrower_tool_has_a_near_miss() {
    for (wide, narrow, near_miss) in [
        ("list_orders(state=open|paid)", "list_open_orders()", "list_late_orders()"),
        ("list_orders(shop)", "list_shop_orders(shop!)", "list_order_shops(shop!)"),
        ("list_orders(owner)", "list_my_orders()", "list_my_orders(year!)"),
        ("list_orders(text page)", "search_orders(text!)", "search_orders(text! fuzzy)"),
        ("get_order(id! include=items|payer)", "get_order_items(id!)", "get_order_refunds(id!)"),
        (
            "get_order(id!) Get an order, including its items.",
            "list_order_items(id!)",
            "list_order_items(id! day!)",
        ),
        ("update_order(id! state=open|closed)", "close_order(id!)", "cancel_order(id!)"),
        ("update_order(id! assignee name)", "assign_order(id! assignee!)", "copy_order(id! name!)"),
        ("update_order(id! archived?)", "archive_order(id!)", "export_order(id!)"),
        ("update_order(id! active?)", "deactivate_order(id!)", "act_order(id!)"),
        ("batch_move(ids[]!) Move several files.", "move_file(id!)", "move_folder(id!)"),
        ("get_order(id! include_notes?)", "list_order_notes(id!)", "list_order_notes(id! page)"),
        (
            "insert_many(table! rows[]!) Insert rows into a table.",
            "insert_row(table!)",
            "create_table(table!)",
        ),
        ("batch_get(items[]!) Get several items from tables.", "get_item(table!)", "get_table(table!)"),
        ("list_resources(site! kind!)", "list_printers(site!)", "list_sites()"),
        (
            "validate_form(form!) Checks a form's fields and links.",
            "validate_form_links(form!)",
            "validate_form_owner(form!)",
        ),
        ("get_users(ids!)", "get_user(id!)", "get_user(email!)"),
        ("search_all(q!) Search mails and files.", "search_files(q!)", "search_people(q!)"),
        (
            "get_settings(site!)",
            "get_locale(site!) Get the locale setting.",
            "get_owner(site!) Get the owner.",
        ),
        ("run_report(table! shopql!)", "count_rows(table! filter)", "delete_rows(table! filter)"),
        (
            "search_advanced(q! from) Search the mail.",
            "search(q!) Search the mail.",
            "search(q! box) Search the mail.",
        ),
        ("put_order(id! note)", "save(id!) A shortcut for put_order.", "save(id!) Call it after put_order."),
        (
            "run_sql_transaction(sql_statements[]!) Run several SQL statements.",
            "run_sql(sql!) Run a single SQL statement.",
            "run_sql(sql! role!) Run a single SQL statement.",
        ),
    ] {
        assert_eq!(relation(narrow, wide), "subsumed", "{narrow}");
        assert_eq!(relation(near_miss, wide), "", "{near_miss}");
    }
}

#[test]
fn the_fields_of_an_envelope_are_parameters() {
    let wrapped = |tool: Tool| {
        let mut definition = tool.definition();
        let body = definition["inputSchema"].take();
        definition["inputSchema"] = json!({"properties": {"body": body}, "required": ["body"]});
        Tool::new("s", &definition).unwrap()
    };
    let tools = [tool("s__update_order", "id! status", ""), tool("s__set_order_status", "id! status!", "")];
    assert_eq!(verdicts(tools.map(wrapped)), ["s__set_order_status Subsumed s__update_order!"]);
}

#[test]
fn a_deprecated_tool_comes_before_its_successor() {
    let tools = [
        tool("s__zap", "id!", "Removes a row. DEPRECATED: use `purge` instead."),
        tool("s__purge", "id!", "Removes a row for good."),
        tool("s__audit", "id!", "Lists deprecated rows. Then use purge."),
    ];
    assert_eq!(verdicts(tools), ["s__zap Duplicate s__purge!"]);
}

#[test]
fn only_a_tool_that_is_said_to_take_over_is_a_successor() {
    let with = |old: &str, notice: &str, new: &str| {
        verdicts([tool(&format!("s__{old}"), "id!", notice), tool(&format!("s__{new}"), "id!", "")]).concat()
    };
    for notice in [
        "Deprecated, please use the stop_task tool.",
        "Deprecated in favour of stop_task.",
        "[Deprecated] Cancels a job. Superseded by `stop_task`.",
        "Deprecated. Cancels a job. Instead, use stop_task.",
        "Deprecated. Cancels a job. Use stop_task instead of this tool.",
    ] {
        assert_eq!(
            with("cancel_job", notice, "stop_task"),
            "s__cancel_job Duplicate s__stop_task!",
            "{notice}"
        );
    }
    for notice in [
        "Deprecated. Cancels a job. Use stop_task for its tasks.",
        "Deprecated. Use stop_task to end its tasks first.",
        "Deprecated. Cancels a job. Use stop_task instead of waiting.",
        "DEPRECATED: undoes the work of stop_task",
    ] {
        assert_eq!(with("cancel_job", notice, "stop_task"), "", "{notice}");
    }
    assert_eq!(
        with("cancel_job", "Deprecated: use get_job.", "get_job"),
        "s__cancel_job Duplicate s__get_job"
    );
    assert_eq!(with("get_a", "Deprecated alias. Use get_b.", "get_b"), "s__get_a Duplicate s__get_b");
}

#[test]
fn providers_of_the_open_web_do_one_job_but_need_their_own_accounts() {
    let tools = [
        tool("owl__owl_search", "query!", "Search the web with Owl."),
        tool("fox__web_search", "q!", "Runs a Fox web search."),
        tool("wiki__search", "query!", "Search the pages of our wiki."),
    ];
    assert_eq!(verdicts(tools), ["fox__web_search Duplicate owl__owl_search"]);
}

#[test]
fn a_tool_that_only_mentions_the_web_is_no_provider_of_it() {
    let drops = |other: Tool| {
        let search = tool("owl__web_search", "query! with_images", "Search the web for information.");
        let fetch = tool("owl__fetch", "url!", "Fetch a URL and return its content.");
        verdicts([search, fetch, other]).concat().contains('!')
    };
    assert!(drops(tool("owl-mcp__read_page", "url!", "Gives a webpage as text.")));
    assert!(drops(tool("owl-mcp__search", "q!", "Searches the internet for any topic.")));
    for (name, parameter, description) in [
        ("inspect_url", "url!", "Inspect the content at a URL for malware."),
        ("capture_page", "url!", "Take a PNG screenshot of a URL."),
        ("get_page", "url!", "Get the cached copy of a URL from the edge."),
        ("search", "query!", "Search the internal company web portal and wiki."),
        ("search", "query!", "Search the web portal."),
        ("search", "query!", "Search the web for recipes."),
        ("IMAGE_SEARCH", "query!", "The Image part of our web search."),
    ] {
        assert!(!drops(tool(&format!("owl-mcp__{name}"), parameter, description)), "{description}");
    }
}

#[test]
fn synonyms_are_no_ground_for_a_drop_if_a_server_uses_both() {
    let pair = || {
        vec![
            tool("acme__create_label", "name!", "Create a new label in Acme."),
            tool("acme-old__add_label", "name! task!", "Add a label to a task in Acme."),
        ]
    };
    assert_eq!(verdicts(pair()), ["acme-old__add_label Duplicate acme__create_label!"]);
    let both = [pair(), vec![tool("acme-old__create_task", "title!", "Create a task in Acme.")]].concat();
    assert_eq!(verdicts(both), ["acme-old__add_label Duplicate acme__create_label"]);
}

#[test]
fn operations_on_two_routes_are_not_surely_one() {
    let operation = |route: &str| {
        let meta = json!({"toolcrib/operation": route});
        Tool::new("s", &json!({"name": "remove", "description": "Delete by id", "_meta": meta})).unwrap()
    };
    let (_, found) = run(["DELETE /orders/{id}", "DELETE /users/{id}"].map(operation).into());
    assert!(found.clones.is_empty() && found.pairs.iter().all(|pair| pair.confidence < DROP_CONFIDENCE));
}

#[test]
fn a_tool_that_may_write_is_not_surely_a_read_only_one() {
    let pair = |name: &str| {
        let plain = tool(&format!("acme__{name}"), "sql!", "Takes SQL for Acme.");
        let mut marked = plain.definition();
        marked["description"] = "Takes any SQL for Acme.".into();
        marked["annotations"] = json!({"readOnlyHint": true});
        verdicts([plain, Tool::new("acme-old", &marked).unwrap()]).concat()
    };
    assert_eq!(pair("run_sql"), "acme-old__run_sql Duplicate acme__run_sql");
    assert_eq!(pair("get_plan"), "acme-old__get_plan Duplicate acme__get_plan!");
}

#[test]
fn a_stock_sentence_is_no_copy_without_the_parameters() {
    let with = |parameters| {
        let text = "List tasks with optional filtering";
        let ours = tool("crm__tasks_list", "limit after owner stage archived", text);
        verdicts([ours, tool("indexer__list_tasks", parameters, text)]).concat()
    };
    assert!(with("limit after owner stage sort").ends_with('!'));
    assert!(with("limit from statuses types uids").contains("Analog"));
}

#[test]
fn deleting_is_not_dropping_on_an_element() {
    let browser = |server: &str, name: &str, description: &str| {
        [("navigate", "Open a URL in the browser."), ("click", "Click."), (name, description)]
            .map(|(name, description)| tool(&format!("{server}__{name}"), "", description))
    };
    let tools =
        [browser("a", "delete", "Send an HTTP request."), browser("b", "drop", "Drop files on an element.")];
    assert!(!verdicts(tools.concat()).contains(&"a__delete Duplicate b__drop!".to_owned()));
}

#[test]
fn getting_all_is_not_surely_getting_one() {
    let tools = [
        tool("acme__get_label", "id!", "Get one label from Acme."),
        tool("acme-old__label_get", "", "Get all labels in Acme."),
    ];
    assert_eq!(verdicts(tools), ["acme-old__label_get Duplicate acme__get_label"]);
}

#[test]
fn tools_that_set_what_the_others_work_on_are_stateful() {
    let names = ["navigate", "connect_database", "use_device", "get_user"];
    let (_, overlaps) = run(names.map(|name| tool(&format!("s__{name}"), "", "")).into());
    assert_eq!(overlaps.stateful, [true, true, true, false]);
}

#[test]
fn a_few_words_on_a_common_topic_drop_nothing() {
    let bare = json!({"name": "list_notes", "description": "List all stored notes"});
    let tools = [
        Tool::new("@a/note-mcp", &bare).unwrap(),
        tool("@b/note-mcp__list_notes", "", "List all stored notes."),
    ];
    assert_eq!(verdicts(tools), ["@a/note-mcp__list_notes Duplicate @b/note-mcp__list_notes"]);
}

#[test]
fn tools_that_make_or_take_a_handle_are_stateful() {
    let (_, overlaps) = run(vec![
        tool("s__start", "command!", "Start a command, and return its session."),
        tool("s__output", "session_id!", "Read what was printed."),
        tool("s__version", "", "The version."),
    ]);
    assert_eq!(overlaps.stateful, [true, true, false]);
}

#[test]
fn siblings_are_a_family_and_not_a_pair() {
    let draw = |kind| tool(&format!("s__draw_{kind}_plot"), "data! title", &format!("Draw a {kind} plot."));
    let (_, overlaps) = run(["pie", "bar", "line"].map(draw).into());
    let varying = ["bar", "line", "pie"].map(String::from).into();
    assert_eq!(overlaps.families, [Family { members: vec![1, 2, 0], varying }]);
    assert_eq!(overlaps.pairs, []);
}

#[test]
fn copies_are_one_set_and_near_copies_make_a_bounded_number_of_pairs() {
    let many = |description: fn(usize) -> String| {
        run((0..1000).map(|n| tool(&format!("s{n}__send_fax"), "to!", &description(n))).collect()).1
    };
    let copies = many(|_| "Send a fax.".to_owned());
    assert_eq!((copies.clones.len(), copies.clones[0].len(), copies.pairs.len()), (1, 1000, 0));
    let near = many(|n| format!("Send a fax from line{n}.")).pairs.len();
    assert!((1000..40_000).contains(&near), "{near}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 16, ..Default::default() })]

    #[test]
    fn the_order_of_the_input_does_not_matter(shuffled in Just(billing()).prop_shuffle()) {
        prop_assert_eq!(verdicts(shuffled), verdicts(billing()));
    }
}
