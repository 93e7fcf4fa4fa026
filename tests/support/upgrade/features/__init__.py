"""The features that only some releases have. Each one writes its data with the old release, and checks the new one."""


class Feature:
    """A feature's part in the upgrade test. The steps run in the order in which they are defined.

    The players whom a feature adds to the history also get every check that the history's own players get.
    """

    def __init__(self, past, servers):
        """`servers` is an `ExitStack`, for other people's servers, which go on running through the upgrade."""
        self.past = past

    def commands(self):
        """Return the commands to run first. They run side by side with those of the other features."""
        return []

    def prepare(self, *printed):
        """Set the feature up, given what its commands printed. No worker has run yet."""

    def play(self):
        """Write the data that the old release goes on to sign in a checkpoint."""

    def leave_unfinished(self):
        """Begin the work that the new release must finish. The old workers are stopped straight afterwards."""

    def keep_answers(self):
        """Note what the old release answers once nothing moves."""

    def check_at_rest(self, new):
        """Check the upgraded system before its workers start, changing nothing that was noted."""

    def resume(self, new):
        """Do what an open round needs before the history's own checks can finish it. The new workers are running."""

    def play_on(self, new):
        """Use the feature again. Every round that was open has been finished."""

    def check_at_the_end(self, new, rounds):
        """Check the result, given each player's rounds. All of them are settled, revealed and signed."""
