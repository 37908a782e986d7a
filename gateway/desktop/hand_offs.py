"""Keeps hand-offs through a restart: the user may still be typing a password, or the agent be waiting."""

from msgspec.structs import replace

from gateway.desktop.users import User, Users
from gateway.journal.records import HandOff, HandOffs
from gateway.journal.stored_value import StoredValue


class StoredHandOffs:
    def __init__(self, stored: StoredValue[HandOffs], users: Users) -> None:
        self._stored = stored
        self._users = users
        self.saved = stored.saved
        # From before the restart, until `Asking` has taken them up.
        self.restored: list[User] = []

    async def load(self) -> None:
        await self._stored.load(if_unreadable=HandOffs())
        for hand_off in self._stored.value.each:
            user = self._users.arrive(hand_off.agent)
            user.hand_off, user.news = hand_off, hand_off.news
            if hand_off.returned:
                user.conduct.take_back()
            else:
                user.conduct.hand_off()
            self.restored.append(user)

    def keep(self) -> None:
        """Store them as they stand, soon."""
        now = HandOffs(tuple(_as_it_stands(u.hand_off, u) for u in self._users.all() if u.hand_off))
        if now != self._stored.value:
            self._stored.change(now)


def _as_it_stands(hand_off: HandOff, user: User) -> HandOff:
    untold = user.news == hand_off.news and not user.woken
    return hand_off if untold else replace(hand_off, news=None)
