"""Looking things up in a run's findings."""


def block(result, title, participant=None):
    own = (section for section in result.sections if section.participant == participant)
    return next(each for section in own for each in section.blocks if each.title == title)


def column(table, label):
    """By each row's first cell."""
    place = [axis.label for axis in table.columns].index(label)
    return {row[0]: row[place] for row in table.rows}
