from p2pagent.settings.section import Section


class Maps(Section, frozen=True):
    """Maps"""
