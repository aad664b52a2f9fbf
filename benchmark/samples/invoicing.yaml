# The history of a small billing library, oldest commit first.
- message: Start the invoicing library
  write:
    .gitignore: |
      __pycache__/
    README.md: |
      # invoicing

      Amounts, due dates and invoice totals for a small shop.
    AGENTS.md: |
      # Working on invoicing

      Run the tests with `python -m pytest`. There is one test file for each module.

      - Every amount is a whole number of cents. Floats never touch money.
      - Halves round away from zero, as our accountants expect, and never to even.
      - When an amount is shared out, the earliest shares take the cents left over.
      - Bad input raises `ValueError`. Nothing is silently clamped or dropped.
      - Tax is charged on what the customer pays, so discounts come first.
      - Functions in `dates.py` take today's date as an argument and never read the clock.
    invoicing/__init__.py: |
      """Amounts, due dates and invoice totals."""
    invoicing/money.py: |
      """Amounts are whole cents."""

      from decimal import Decimal


      def parse(text):
          """Cents from text such as "12.50"."""
          return int(float(text) * 100)


      def show(cents):
          """Text such as "12.50" from cents."""
          return f"{cents // 100}.{cents % 100:02d}"


      def percent(cents, rate):
          """A percentage of an amount, to the nearest cent."""
          return round(cents * Decimal(str(rate)) / 100)


      def split(cents, ways):
          """Equal shares of an amount."""
          return [cents // ways] * ways
    invoicing/dates.py: |
      """When invoices fall due."""

      from datetime import timedelta


      def due_date(issued, days):
          """The working day by which payment is expected."""
          due = issued + timedelta(days=days)
          if due.weekday() == 6:
              due += timedelta(days=1)
          return due


      def next_month(day):
          """The same day of the following month, for recurring invoices."""
          return day.replace(month=day.month + 1)


      def days_overdue(due, today):
          return (today - due).days
    invoicing/invoice.py: |
      """Invoices and their numbers."""

      from invoicing import money


      class Invoice:
          def __init__(self, lines=[], discount=0, tax=0):
              self.lines = lines
              self.discount = discount
              self.tax = tax

          def add(self, name, cents, quantity=1):
              self.lines.append((name, cents, quantity))

          def subtotal(self):
              return sum(cents * quantity for _, cents, quantity in self.lines)

          def total(self):
              net = self.subtotal() - money.percent(self.subtotal(), self.discount)
              return net + money.percent(self.subtotal(), self.tax)


      def next_number(issued):
          """The number that follows those issued, such as "INV-12"."""
          last = max(issued)
          return f"INV-{int(last[4:]) + 1}"
    tests/test_money.py: |
      import pytest

      from invoicing import money


      def test_round_trip():
          assert money.show(money.parse("12.50")) == "12.50"


      def test_text_is_no_amount():
          with pytest.raises((ValueError, ArithmeticError)):
              money.parse("twelve")
    tests/test_dates.py: |
      from datetime import date

      from invoicing import dates


      def test_thirty_days():
          assert dates.due_date(date(2026, 3, 2), 30) == date(2026, 4, 1)
    tests/test_invoice.py: |
      import pytest

      from invoicing.invoice import Invoice, next_number


      def test_total():
          assert Invoice([("Tea", 250, 4)], tax=20).total() == 1200


      def test_lines_are_required_to_be_triples():
          with pytest.raises(ValueError):
              Invoice([("Tea", 250)]).total()

- message: |
    Some prices lose a cent when read (#11)

    `money.parse("19.99")` gives 1998.
  edit:
    - path: invoicing/money.py
      old: int(float(text) * 100)
      new: int(Decimal(text) * 100)
  append:
    tests/test_money.py: |
      def test_no_cent_is_lost():
          assert [money.parse(text) for text in ("19.99", "0.29")] == [1999, 29]

- message: |
    Invoices fall due on Saturdays (#12)

    Like Sundays, they should move to the following Monday.
  edit:
    - path: invoicing/dates.py
      old: "if due.weekday() == 6:"
      new: "while due.weekday() >= 5:"
  append:
    tests/test_dates.py: |
      def test_saturday_moves_to_monday():
          assert dates.due_date(date(2026, 3, 2), 5) == date(2026, 3, 9)

- message: |
    A new invoice starts with the previous one's lines (#14)

    Make an `Invoice()`, add a line, and make another: it is not empty.
  edit:
    - path: invoicing/invoice.py
      old: lines=[]
      new: lines=()
    - path: invoicing/invoice.py
      old: self.lines = lines
      new: self.lines = list(lines)
  append:
    tests/test_invoice.py: |
      def test_invoices_share_no_lines():
          Invoice().add("Tea", 250)
          assert Invoice().subtotal() == 0

- message: Say in the README how to run the tests
  append:
    README.md: |
      Run the tests with `python -m pytest`.

- message: |
    Refunds show the wrong amount (#17)

    A refund of 150 cents is printed as "-2.50".
  edit:
    - path: invoicing/money.py
      old: return f"{cents // 100}.{cents % 100:02d}"
      new: |-
        whole, rest = divmod(abs(cents), 100)
            return f"{'-' if cents < 0 else ''}{whole}.{rest:02d}"
  append:
    tests/test_money.py: |
      def test_refunds():
          assert [money.show(cents) for cents in (-150, -5)] == ["-1.50", "-0.05"]

- message: |
    Recurring invoices crash in December (#18)

    `next_month` raises "month must be in 1..12".
  edit:
    - path: invoicing/dates.py
      old: return day.replace(month=day.month + 1)
      new: |-
        year, month = day.year + day.month // 12, day.month % 12 + 1
            return day.replace(year=year, month=month)
  append:
    tests/test_dates.py: |
      def test_december_rolls_over():
          assert dates.next_month(date(2026, 12, 15)) == date(2027, 1, 15)

- message: |
    Instalments do not add up (#20)

    Three instalments of 100.00 come to 99.99.
  edit:
    - path: invoicing/money.py
      old: return [cents // ways] * ways
      new: |-
        share, extra = divmod(cents, ways)
            return [share + (index < extra) for index in range(ways)]
  append:
    tests/test_money.py: |
      def test_shares_add_up():
          assert money.split(10000, 3) == [3334, 3333, 3333]

- message: |
    Totals are too high when there is a discount (#21)

    With 10% off and 20% tax, 10.00 comes to 11.00. The accountants get 10.80.
  edit:
    - path: invoicing/invoice.py
      old: money.percent(self.subtotal(), self.tax)
      new: money.percent(net, self.tax)
  append:
    tests/test_invoice.py: |
      def test_tax_follows_the_discount():
          assert Invoice([("Tea", 1000, 1)], discount=10, tax=20).total() == 1080

- message: |
    Tax is sometimes a cent off the accountants' figure (#23)

    They make 10% of 0.25 three cents. We make it two.
  edit:
    - path: invoicing/money.py
      old: import Decimal
      new: import ROUND_HALF_UP, Decimal
    - path: invoicing/money.py
      old: return round(cents * Decimal(str(rate)) / 100)
      new: return int((cents * Decimal(str(rate)) / 100).quantize(1, ROUND_HALF_UP))
  append:
    tests/test_money.py: |
      def test_halves_round_away_from_zero():
          assert [money.percent(cents, 10) for cents in (25, -25, 24)] == [3, -3, 2]

- message: |
    INV-10 was issued twice (#24)

    After INV-9 and INV-10, `next_number` offers INV-10 again.
  edit:
    - path: invoicing/invoice.py
      old: last = max(issued)
      new: last = max(int(number[4:]) for number in issued)
    - path: invoicing/invoice.py
      old: int(last[4:]) + 1
      new: last + 1
  append:
    tests/test_invoice.py: |
      def test_numbers_count_past_nine():
          assert next_number(["INV-9", "INV-10"]) == "INV-11"

- message: |
    Reminders say "-3 days overdue" (#26)

    An invoice that is not due yet is overdue by no days.
  edit:
    - path: invoicing/dates.py
      old: return (today - due).days
      new: return max((today - due).days, 0)
  append:
    tests/test_dates.py: |
      def test_not_overdue_before_the_day():
          assert dates.days_overdue(date(2026, 3, 10), date(2026, 3, 7)) == 0

- message: |
    A line can have a quantity of zero or less (#27)

    `add("Tea", 250, quantity=-2)` quietly lowers the total.
  edit:
    - path: invoicing/invoice.py
      old: self.lines.append((name, cents, quantity))
      new: |-
        if quantity < 1:
                    raise ValueError("a quantity must be at least 1")
                self.lines.append((name, cents, quantity))
  append:
    tests/test_invoice.py: |
      @pytest.mark.parametrize("quantity", [0, -2])
      def test_quantities_are_positive(quantity):
          with pytest.raises(ValueError):
              Invoice().add("Tea", 250, quantity)

- message: |
    Recurring invoices crash on the 31st (#29)

    Where the next month is shorter, they should fall on its last day.
  edit:
    - path: invoicing/dates.py
      old: from datetime
      new: |-
        from calendar import monthrange
        from datetime
    - path: invoicing/dates.py
      old: day.replace(year=year, month=month)
      new: day.replace(year, month, min(day.day, monthrange(year, month)[1]))
  append:
    tests/test_dates.py: |
      def test_short_months():
          assert dates.next_month(date(2026, 1, 31)) == date(2026, 2, 28)

- message: |
    A new shop cannot number its first invoice (#31)

    `next_number([])` raises. The first number is INV-1.
  edit:
    - path: invoicing/invoice.py
      old: max(int(number[4:]) for number in issued)
      new: max((int(number[4:]) for number in issued), default=0)
  append:
    tests/test_invoice.py: |
      def test_the_first_number():
          assert next_number([]) == "INV-1"
