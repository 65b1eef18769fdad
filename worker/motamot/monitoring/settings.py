"""What an operator can set about metrics, health checks and logs."""

from dataclasses import dataclass
from typing import Literal

from motamot.errors import SettingsError
from motamot.options import option


@dataclass(frozen=True, kw_only=True)
class MonitorSettings:
    metrics_host: str = option(
        "127.0.0.1",
        "Address that serves /metrics, /healthz and /readyz. In a container, use 0.0.0.0.",
        metavar="HOST",
    )
    metrics_port: int = option(9108, "Its port; 0 picks a free one.", metavar="PORT")
    stall_timeout: float = option(
        60.0, "/healthz fails once the loop has been stuck this long.", metavar="SECONDS"
    )
    log_format: Literal["auto", "text", "json"] = option(
        "auto", "Format of the log; auto is text on a terminal and JSON elsewhere."
    )
    log_level: Literal["debug", "info", "warning", "error"] = option(
        "info", "Least level logged. The Kafka clients never log below warning."
    )

    def __post_init__(self) -> None:
        # To a socket, no address means every address.
        if not self.metrics_host.strip():
            raise SettingsError("--metrics-host is empty; use 127.0.0.1, or 0.0.0.0 for all.")
        if not 0 <= self.metrics_port <= 65535:
            raise SettingsError(f"--metrics-port is {self.metrics_port}; use 0 to 65535.")
        if not self.stall_timeout > 0:
            raise SettingsError(f"--stall-timeout is {self.stall_timeout:g}; use more than 0.")
