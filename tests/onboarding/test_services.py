from tests.onboarding.conftest import FIX

WORKFLOW = """
on: push
jobs:
  publish:
    services: {registry: {image: "registry:2"}}
    steps: [{run: make release}]
  check:
    strategy: {matrix: {pg: [9.6, 16.10]}}
    services:
      db:
        image: postgres:${{ matrix.pg }}
        env: {POSTGRES_PASSWORD: 1234, TOKEN: "${{ secrets.TOKEN }}"}
        ports: ["5433:5432"]
    steps:
      - uses: supercharge/redis-github-action@1.8.0
      - run: pytest
        env:
          DATABASE_URL: postgres://postgres:1234@localhost:5433/postgres
          POSTGRES_USER: postgres
          FORCE_COLOR: 1
"""
COMPOSE = """
services:
  app: {build: ., environment: ["REDIS_URL=redis://cache:6379"]}
  proxy: {image: nginx}
  cache: {image: "redis:${VERSION:-7}", command: [redis-server, --maxmemory, 9mb]}
"""


def test_from_the_job_that_runs_tests(detect):
    config = detect({**FIX, ".github/workflows/ci.yml": WORKFLOW, "compose.yaml": COMPOSE})
    assert [(s.name, s.image, s.env) for s in config.services] == [
        ("db", "postgres:16.10", {"POSTGRES_PASSWORD": "1234"}),
        ("redis", "redis", {}),
    ]
    url = "postgres://postgres:1234@localhost:5432/postgres"
    assert config.container_env == {"DATABASE_URL": url, "POSTGRES_USER": "postgres"}


def test_from_a_compose_file(detect):
    config = detect({**FIX, ".github/workflows/ci.yml": "a: [", "docker-compose.yml": COMPOSE})
    assert [(service.name, service.image) for service in config.services] == [("cache", "redis:7")]
    assert config.services[0].command == "redis-server --maxmemory 9mb"
    assert config.container_env == {"REDIS_URL": "redis://cache:6379"}
