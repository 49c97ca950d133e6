"""The interlocking's own promise, checked from inside: the queues bring all to their berths."""


def assert_witness(rail):
    """Grant only the heads of queues, over and over, and find every claim granted in the end."""
    queues = {section: list(queue) for section, queue in rail.queues.items()}
    at = {train: train.granted for train in rail.trains.values()}

    def under(train):
        gone = at[train] == len(train.path) and train.leaves
        return set() if gone else set(train.footprint(at[train] - 1))

    covered = {train: under(train) for train in at}
    moving = [train for train in at if at[train] < len(train.path)]
    while moving:
        before = dict(at)
        for train in moving:
            while at[train] < len(train.path):
                element = train.path[at[train]]
                if not element.kept:
                    taken = any(element.section in covered[t] for t in at if t is not train)
                    if taken or queues[element.section][0] is not train:
                        break
                    queues[element.section].pop(0)
                at[train] += 1
                covered[train] = under(train)
        moving = [train for train in moving if at[train] < len(train.path)]
        assert at != before, f"no turn comes for {[train.id for train in moving]}"
    assert not any(queues.values()), "claims of no train are left"
