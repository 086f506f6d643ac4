-- For load.py: wrk -t1 -s load.lua URL -- QUERIES SKIP BODY
-- QUERIES has one JSON string a line. Each request is BODY with the next of them in place of "QUERY".

local queries, position, before, after = {}, 0, "", ""
statuses = {}

function init(args)
  for query in io.lines(args[1]) do queries[#queries + 1] = query end
  position = tonumber(args[2])
  before, after = args[3]:match('^(.*)"QUERY"(.*)$')
end

function request()
  position = position % #queries + 1
  return wrk.format("POST", nil, nil, before .. queries[position] .. after)
end

-- MCP reports a failure inside a 200.
function response(status, _, body)
  local succeeded = body:find('^{"success":true') or body:find('^{[^{]*"result":{')
  local failed = not succeeded or body:find('"isError":true', 1, true)
  local name = status == 200 and failed and "failed" or tostring(status)
  statuses[name] = (statuses[name] or 0) + 1
end

local only_thread

function setup(thread) only_thread = thread end

function done(summary, latency)
  local errors = summary.errors
  local counts = { ('"socket": %d'):format(errors.connect + errors.read + errors.write + errors.timeout) }
  for name, count in pairs(only_thread:get("statuses")) do
    counts[#counts + 1] = ('"%s": %d'):format(name, count)
  end
  print(('{"seconds": %f, "p50": %f, "p99": %f, "counts": {%s}}'):format(
    summary.duration / 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, table.concat(counts, ", ")))
end
