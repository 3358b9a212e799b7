from p2pagent.settings.section import Section


class Tuning(Section, frozen=True):
    """Tuning"""
