"""The one runner."""

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

from benchmark.agents import Agent, ClaudeCodeAgent, ModelClient, agent_class, provider_of
from benchmark.agents.model import SdkModelClient
from benchmark.config import AgentConfig, TokenPrice, load_prices
from benchmark.engine.outcomes import OUTCOMES, RETRIES, AttemptEndingAction, NotMeasured, ending_of
from benchmark.engine.progress import ProgressDisplay
from benchmark.engine.subscription_model import SubscriptionModelClient
from benchmark.errors import InfraError, InputError, Interrupted, local_time
from benchmark.gateway import (
    PROVIDERS,
    ModelCredential,
    ModelGateway,
    PriceTable,
    model_secrets,
    provider_for,
)
from benchmark.redaction import Redactor
from benchmark.sandbox import (
    SandboxBackend,
    SandboxSpec,
    Toolchain,
    choose_backend,
    cluster_backend,
)
from benchmark.workspace import Workspace

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class EngineOptions:
    """How work is done. Only `provider` can change a result."""

    sandbox: str = "auto"
    workers: int = 1
    calibration_workers: int = 1
    wait: bool = False
    budget_usd: float | None = None
    unsafe_local: bool = False
    ray: str | None = None
    provider: str | None = None


class ExecutionEngine:
    """Owns a command's sandboxes and gateways. Use it in a `with`, which leaves none behind."""

    def __init__(self, workspace: Workspace, options: EngineOptions) -> None:
        self.workspace = workspace
        self.options = options
        self.progress = ProgressDisplay()
        self.redactor = Redactor(*model_secrets())
        self._lock = threading.Lock()
        self._backend: SandboxBackend | None = None
        self._gateways: list[ModelGateway] = []
        self._owned = contextlib.ExitStack()
        self._interrupted = False

    def __enter__(self) -> Self:
        if address := self.options.ray:
            if self.options.sandbox == "local":
                raise InputError("--ray runs containers, and so cannot go with --sandbox local.")
            cluster = cluster_backend(address, self.workspace, self.log)
            self._backend = self._owned.enter_context(cluster)
        return self

    def __exit__(self, *_: object) -> None:
        self._owned.close()

    def log(self, message: str) -> None:
        self.progress.log(self.redactor.text(message))

    @property
    def backend(self) -> SandboxBackend:
        with self._lock:
            if not self._backend:
                chosen = choose_backend(self.options.sandbox, self.workspace, self.log)
                self._backend = self._owned.enter_context(chosen)
            return self._backend

    def require_isolation(self) -> None:
        """Call this before a model gets to run commands."""
        if not self.backend.isolates and not self.options.unsafe_local:
            raise InputError(
                "The local sandbox isolates nothing: a model would run commands as you, on this "
                "machine. Start Docker, or add --unsafe-local to accept that."
            )

    def install(self, agent: Agent, spec: SandboxSpec) -> SandboxSpec:
        """The spec with the agent mounted in it. The agent is installed first if need be."""
        return replace(spec, tool=agent.install(self.backend, spec))

    def agent_credential(self, config: AgentConfig) -> ModelCredential | None:
        """The credential for this agent's model, if it gets one. Raises if it must and cannot."""
        agent, provider = agent_class(config.kind), PROVIDERS[provider_of(config)]
        if agent.model_use == "none":
            return None
        if agent.model_use == "optional" and not ModelCredential.find(provider.name):
            self.log(f"{provider.key_variable} is not set: this agent gets no model.")
            return None
        credential = ModelCredential.require(provider.name)
        if credential.is_subscription and not agent.takes_subscription:
            problem = "A subscription token is for Claude Code alone"
            if agent.model_use == "required":
                raise InputError(f"{problem}. Set {provider.key_variable} for {agent.title}.")
            self.log(f"{problem}: this agent gets no model.")
            return None
        self.require_isolation()
        return credential

    def find_credential(self, model: str) -> ModelCredential | None:
        """The credential of --provider, or else of the provider that suits the model."""
        return ModelCredential.find(self.options.provider or provider_for(model))

    def credential(self, model: str, provider: str | None = None) -> ModelCredential:
        """As `find_credential`, but raises if there is none. `provider` is a config's choice."""
        return ModelCredential.require(self.options.provider or provider or provider_for(model))

    def gateway(
        self,
        folder: Path,
        prices: Mapping[str, TokenPrice] | None = None,
        on_pause: Callable[[], None] = lambda: None,
        credential: ModelCredential | None = None,
    ) -> ModelGateway:
        """A gateway whose ledger is in `folder`, under this command's budget and --wait."""

        def paused(until: float) -> None:
            cause = "The model's service is down" if gateway.down else "Rate limit"
            self.log(f"{cause}: waiting until {local_time(until)}.")
            on_pause()

        gateway = ModelGateway(
            credential or ModelCredential.require(),
            folder,
            PriceTable({**load_prices(self.workspace), **(prices or {})}),
            wait=self.options.wait,
            budget_usd=self.options.budget_usd,
            on_pause=paused,
        )
        self._gateways.append(gateway)
        self._owned.callback(gateway.close)
        return gateway

    def model(self, name: str, gateway: ModelGateway) -> ModelClient:
        if not gateway.credential.is_subscription:
            return SdkModelClient(name, gateway)
        spec = self.install(
            ClaudeCodeAgent(), SandboxSpec("ask", self.backend.builder.toolchain(Toolchain()))
        )
        open_sandbox = functools.partial(self.backend.open, spec)
        return SubscriptionModelClient(name, gateway, open_sandbox, self.redactor)

    def attempt(self, work: Callable[[], R], *, final: bool = False) -> R | NotMeasured:
        """Do one unit of work, trying again where the outcome table says so.

        While the model's service is down, --wait gives nothing up. Without it, work that is
        `final`, which no later command would try again, pauses the run.
        """
        tries = 0
        while True:
            try:
                return work()
            except InfraError as error:
                if self._interrupted:
                    raise Interrupted from error
                ending = ending_of(error)
                if OUTCOMES[ending].action is not AttemptEndingAction.RETRY:
                    raise
                if self._backend:
                    self._backend.check()
                tries += 1
                down = next((gateway for gateway in self._gateways if gateway.down), None)
                if tries <= RETRIES:
                    self.log(f"Trying again ({tries} of {RETRIES}). {error}")
                elif ending == "outage" and down and (final or self.options.wait):
                    down.await_recovery()
                    tries = 0
                else:
                    return NotMeasured(ending, self.redactor.text(str(error)))

    def each(
        self,
        title: str,
        items: Sequence[T],
        work: Callable[[T], R],
        describe: Callable[[T, R | NotMeasured], str],
        *,
        until: Callable[[], bool] = lambda: False,
        workers: int | None = None,
    ) -> list[R | NotMeasured]:
        """Attempt every item on the workers, in order, and return the results in order.

        `work` must save what it finds. No item starts once `until` holds, so the list can be
        short. After an error none starts either: those in flight end, and then it is raised.
        """
        if not items:
            return []
        with self.progress.stage(title, len(items), self._notes) as report:

            def done(item: T, result: R | NotMeasured) -> None:
                report(self.redactor.text(describe(item, result)))

            return self.fan_out(items, work, workers or self.options.workers, done, until)

    def fan_out(
        self,
        items: Sequence[T],
        work: Callable[[T], R],
        workers: int,
        done: Callable[[T, R | NotMeasured], None] = lambda *_: None,
        until: Callable[[], bool] = lambda: False,
    ) -> list[R | NotMeasured]:
        """`each` without a display, which one of its workers may call too."""
        results: dict[int, R | NotMeasured] = {}
        errors: list[Exception] = []
        queue = iter(enumerate(items))

        def drain() -> None:
            while not (errors or self._interrupted or until()) and (entry := next(queue, None)):
                index, item = entry
                try:
                    results[index] = self.attempt(lambda: work(item))  # noqa: B023 - used at once
                    done(item, results[index])
                except Exception as error:  # noqa: BLE001 - raised below, once paid work is safe
                    errors.append(error)

        self._on_workers(drain, max(1, min(workers, len(items))))
        if errors:
            # Reaching the budget is no failure, and must not hide one.
            raise min(errors, key=lambda error: ending_of(error) == "budget")
        if self._interrupted:
            raise Interrupted
        return [results[index] for index in sorted(results)]

    def _on_workers(self, work: Callable[[], None], workers: int) -> None:
        with ThreadPoolExecutor(workers, "worker") as pool:
            try:
                futures = [pool.submit(work) for _ in range(workers)]
                wait(futures)
            except KeyboardInterrupt:
                self._interrupt()
                raise Interrupted from None
        for future in futures:
            future.result()

    def _interrupt(self) -> None:
        self._interrupted = True
        if self._backend:
            self._backend.abort()
        for gateway in self._gateways:
            gateway.abort()

    def _notes(self) -> list[str]:
        if not self._gateways:
            return []
        gateway = self._gateways[-1]
        ledger = gateway.ledger
        notes = ["spend unknown" if ledger.unpriced else f"${ledger.spent:,.2f} spent"]
        if gateway.paused_until > time.time():
            notes.append(f"paused until {local_time(gateway.paused_until)}")
        return notes
