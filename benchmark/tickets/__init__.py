"""Real fixes from a repo's history, as tasks."""

from benchmark.tickets.records import Calibration, Ticket, TicketFile

__all__ = ["Calibration", "Ticket", "TicketFile"]
