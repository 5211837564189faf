from datetime import timedelta

from tahsil.jobs.handlers import every

every(timedelta(hours=12), "tahsil.jobs.leases:prune")
every(timedelta(minutes=1), "tahsil.jobs.leases:follow_the_clock")
