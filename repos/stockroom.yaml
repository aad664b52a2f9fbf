# A sample whose tests need PostgreSQL and Redis: `bench demo --sample stockroom`.
clone_url: sample:stockroom
install: ["uv pip install pytest 'psycopg[binary]' redis"]
test_command: python -m pytest {test_files} --junitxml={report}
test_patterns: ["tests/**"]
container_env:
  DATABASE_URL: postgres://shop:shop@db:5432/shop
services:  # each is reached by its name, and at localhost
  - name: db
    image: postgres:16
    env: {POSTGRES_USER: shop, POSTGRES_PASSWORD: shop}
    ready: pg_isready -h 127.0.0.1
  - name: cache
    image: redis:7
    ready: redis-cli ping
