"""The names of the accounts, and of the columns that hold what each has found."""

PERIODIC_ACCOUNTS = (
    "rrab",
    "rrc",
    "contact",
    "ellipsoidal",
    "detached",
    "cepheid",
    "dsct",
    "slow",
)
APERIODIC_ACCOUNTS = ("blended", "irregular", "event")
RR_LYRAE_ACCOUNTS = ("rrab", "rrc")
# A binary goes through two minima in each orbit, so its peak is at half its period.
BINARY_ACCOUNTS = ("contact", "ellipsoidal", "detached")
# What is stored of each periodic account.
QUANTITIES = ("evidence", "period", "amplitude", "scatter", "rival", "margin")


def columns(quantity: str, accounts: tuple[str, ...] = PERIODIC_ACCOUNTS) -> list[str]:
    """The columns of one of the QUANTITIES.

    >>> columns("period", BINARY_ACCOUNTS)
    ['period_contact', 'period_ellipsoidal', 'period_detached']
    """
    return [f"{quantity}_{account}" for account in accounts]
