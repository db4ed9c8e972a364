"""What a group's past says of its next dataset, for listed algorithms and for spaces alike.

A group departs from the usual scores in a way that may last, drift or change at once. A Kalman
filter follows each group, and the history decides how much of each kind there is.

============= =====================================================================================
`kalman`      the filter, for given `Dynamics`
`dynamics`    which of those the history shows, and whether groups predict at all
`forecast`    the next dataset as particles: the forecast plus each past dataset's forecast error
`recognition` the group of a dataset that names none
`constants`   every number that was set by hand
============= =====================================================================================
"""
