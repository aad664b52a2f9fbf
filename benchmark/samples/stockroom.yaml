# The history of a small stock service on PostgreSQL and Redis, oldest commit first.
- message: Start the stockroom
  write:
    .gitignore: |
      __pycache__/
    AGENTS.md: |
      # Working on stockroom

      Run the tests with `python -m pytest`. PostgreSQL and Redis are already running.

      - PostgreSQL holds the truth. Redis only caches counts, under `count:<sku>`.
      - Whatever changes a count must drop its cached copy afterwards.
      - An operation that cannot be done raises `ValueError` and changes nothing.
    stockroom.py: |
      """Stock counts, kept in PostgreSQL and cached in Redis."""


      class Stockroom:
          def __init__(self, db, cache):
              self.db = db
              self.cache = cache
              db.execute("CREATE TABLE IF NOT EXISTS stock (sku text PRIMARY KEY, units int)")

          def receive(self, sku, units):
              self.db.execute(
                  "INSERT INTO stock VALUES (%s, %s)"
                  " ON CONFLICT (sku) DO UPDATE SET units = excluded.units",
                  (sku, units),
              )
              self.cache.delete(f"count:{sku}")

          def ship(self, sku, units):
              self.db.execute("UPDATE stock SET units = units - %s WHERE sku = %s", (units, sku))

          def count(self, sku):
              cached = self.cache.get(f"count:{sku}")
              if cached is not None:
                  return int(cached)
              row = self.db.execute("SELECT units FROM stock WHERE sku = %s", (sku,)).fetchone()
              units = row[0]
              self.cache.set(f"count:{sku}", units)
              return units
    tests/conftest.py: |
      import os

      import psycopg
      import pytest
      import redis

      from stockroom import Stockroom


      @pytest.fixture
      def room():
          with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as db:
              db.execute("DROP TABLE IF EXISTS stock")
              cache = redis.Redis()
              cache.flushall()
              yield Stockroom(db, cache)
    tests/test_stockroom.py: |
      import pytest


      @pytest.mark.parametrize("units", [1, 40])
      def test_a_delivery_is_counted(room, units):
          room.receive("tea", units)
          assert room.count("tea") == units

- message: |
    A second delivery replaces the first (#4)

    After receiving 5 and then 3, the count is 3.
  edit:
    - path: stockroom.py
      old: SET units = excluded.units
      new: SET units = stock.units + excluded.units
  append:
    tests/test_stockroom.py: |
      def test_deliveries_add_up(room):
          room.receive("tea", 5)
          room.receive("tea", 3)
          assert room.count("tea") == 8

- message: |
    The count does not drop after shipping (#6)

    It happens only if someone looked at the count before.
  edit:
    - path: stockroom.py
      old: (units, sku))
      new: |-
        (units, sku))
                self.cache.delete(f"count:{sku}")
  append:
    tests/test_stockroom.py: |
      def test_shipping_shows_at_once(room):
          room.receive("tea", 5)
          room.count("tea")
          room.ship("tea", 2)
          assert room.count("tea") == 3

- message: |
    Counting an item that we never had crashes (#7)

    We have none of it, so the count is 0.
  edit:
    - path: stockroom.py
      old: units = row[0]
      new: units = row[0] if row else 0
  append:
    tests/test_stockroom.py: |
      def test_unknown_items(room):
          assert room.count("cocoa") == 0

- message: |
    We can ship more than we have (#9)

    The count then goes below zero.
  edit:
    - path: stockroom.py
      old: self.db.execute("UPDATE stock SET units = units - %s WHERE sku = %s", (units, sku))
      new: |-
        query = "UPDATE stock SET units = units - %s WHERE sku = %s AND units >= %s"
                if not self.db.execute(query, (units, sku, units)).rowcount:
                    raise ValueError(f"not enough {sku}")
  append:
    tests/test_stockroom.py: |
      def test_no_overselling(room):
          room.receive("tea", 1)
          with pytest.raises(ValueError):
              room.ship("tea", 2)
          assert room.count("tea") == 1
