"""Which way, at each bay? In a record of several bays the same readings choose the faulted one."""
