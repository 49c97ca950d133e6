"""The dispatcher's own promise, checked from inside: the orders bring all to their plans' ends."""


def assert_orders_have_no_cycle(rail):
    """With no regard to times, grant whatever is next in order and free, until nothing is left."""
    schedule = rail.dispatcher.schedule
    plans = dict(schedule.plans)
    orders = {section: list(order) for section, order in schedule.all_orders().items()}
    at = {number: plan.next for number, plan in plans.items()}

    def is_released(reservation):
        if reservation.train < 0:
            return True
        plan = plans[reservation.train]
        stages = plan.stages[reservation.stage : at[reservation.train]]
        own = stages[0]
        clear, run = own.move.run.clears[reservation.index - own.first], 0.0
        for stage in stages:
            run += stage.move.run.length
        return any(s.move.kind != "route" for s in stages[1:]) or run > clear - 1e-4

    def can_go(number):
        return all(
            orders[r.section][1] is r
            and (orders[r.section][0].train == number or is_released(orders[r.section][0]))
            for r in plans[number].of_stage(at[number])
        )

    while left := [number for number, plan in plans.items() if at[number] < len(plan.stages)]:
        before = dict(at)
        for number in left:
            while at[number] < len(plans[number].stages) and can_go(number):
                for reservation in plans[number].of_stage(at[number]):
                    del orders[reservation.section][0]
                at[number] += 1
        assert at != before, f"no turn comes for {[rail.fleet.by_number[n].id for n in left]}"
    assert all(len(order) == 1 for order in orders.values()), "reservations of no train are left"
