# Conformance checks that cannot run against toolcrib. One that starts to pass fails its test too.
server:
  # Need the suite's tool test_missing_capability. find_tools asks for no client capability.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  # Needs the suite's tool test_streaming_elicitation. find_tools asks the user nothing.
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  # Needs the suite's tool test_logging_tool. toolcrib logs to stderr only.
  - server-stateless:sep-2575-server-no-log-without-loglevel
  # Need prompts and resources, which toolcrib neither declares nor serves.
  - caching:sep-2549-prompts-list-caching-hints
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints
