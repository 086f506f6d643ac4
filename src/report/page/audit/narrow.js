// The part of an audit that is about one server, as an audit of its own.

/** @type {(keyof TokenParts)[]} */
const partNames = ["description", "parameter_prose", "enums", "structure"];

/** @type {(tokens: (part: keyof TokenParts, at: number) => number) => TokenParts} */
const partsOf = (tokens) => /** @type {TokenParts} */ (Object.fromEntries(partNames.map((part, at) => [part, tokens(part, at)])));

/** On the audit's model at that place. @type {(tool: ToolTax, model: number) => TokenParts} */
const toolParts = (tool, model) => (model ? partsOf((_, at) => tool.other_parts[model - 1][at]) : tool.parts);

/** A session's input with `more` tokens in every request. @type {(input: InputCost, more: number) => InputCost} */
function withMoreTokens(input, more) {
  const tokens = input.tokens + input.requests * more;
  const cached = input.cached_equivalent_tokens + input.cached_equivalent_slope * more;
  return {
    ...input,
    tokens,
    cached_equivalent_tokens: cached,
    uncached_cost: input.uncached_cost && (input.uncached_cost * tokens) / input.tokens,
    cached_cost: input.cached_cost && (input.cached_cost * cached) / input.cached_equivalent_tokens,
  };
}

/**
 * The server's part of the tax, and a session that lists its tools alone.
 * @type {(tax: ModelTax, model: number, server: ServerTax, tools: ToolTax[]) => ModelTax}
 */
function serverOnModel(tax, model, server, tools) {
  const total = server.tokens_by_model[tax.model];
  const all_listed = withMoreTokens(tax.session.all_listed, total + tax.overhead_tokens - tax.total_tokens);
  const { with_search, break_even_tokens } = tax.session;
  return {
    ...tax,
    total_tokens: total,
    overhead_tokens: 0,
    instruction_tokens: total - sum(tools, (tool) => tool.tokens_by_model[tax.model]),
    parts: partsOf((part) => sum(tools, (tool) => toolParts(tool, model)[part])),
    context_percent: (100 * total) / tax.context_window,
    session: {
      ...tax.session,
      all_listed,
      break_even_tools: Math.ceil((Math.max(break_even_tokens - tax.overhead_tokens, 0) * tools.length) / total),
      search_pays: with_search.tokens < all_listed.tokens,
      search_pays_cached: with_search.cached_equivalent_tokens < all_listed.cached_equivalent_tokens,
    },
  };
}

/** @type {(rule: Rule, findings: Finding[]) => RuleCount} */
const ruleCount = (rule, findings) => ({
  ...rule,
  finding_count: findings.length,
  tool_count: new Set(findings.map((finding) => finding.tool)).size,
  saving_o200k_tokens: sum(findings, (finding) => finding.saving_o200k_tokens ?? 0),
});

/** Its baseline and its usage stay whole. @type {(audit: Audit, name: string) => Audit} */
function narrowed(audit, name) {
  const server = audit.servers.find(({ server }) => server === name);
  if (!server) return audit;
  const tools = audit.tools.filter((tool) => tool.server === name);
  const ids = new Set(tools.map((tool) => tool.id));
  const findings = audit.findings.filter((finding) => ids.has(finding.tool));
  const byRule = groupBy(findings, (finding) => finding.rule);
  return {
    ...audit,
    deferred_tool_count: 0,
    models: audit.models.map((tax, model) => serverOnModel(tax, model, server, tools)),
    servers: [server],
    tools,
    findings,
    fixes: audit.fixes.filter((fix) => ids.has(fix.tool)),
    fixed: audit.fixed?.filter((fix) => ids.has(fix.tool)),
    rules: audit.rules.map((rule) => ruleCount(rule, byRule.get(rule.name) ?? [])).filter((rule) => rule.finding_count),
  };
}

/** What every part of the page shows. @type {(audit: Audit, model: number, server: string) => AuditChoice} */
function auditChoice(audit, model, server) {
  const part = narrowed(audit, server);
  const tax = part.models[model];
  return { audit: part, model, server, tax, tokens: (item) => item.tokens_by_model[tax.model] };
}
