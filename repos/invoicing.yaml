# The sample that `bench demo` runs: a small library with an AGENTS.md.
# With no `arms`, the repo's own agent docs are compared with none.
clone_url: sample:invoicing
install: ["uv pip install pytest"]
test_command: python -m pytest {test_files} --junitxml={report}
test_patterns: ["tests/**"]
agent:
  pass_rates: {baseline: 0.3, docs: 0.9}  # the effect that `--agent planted` plants
