# SPDX-License-Identifier: MIT
"""Usage, under kxsrun --session: outlast.py PORT RAILS. A stream outlasts its device, then ends."""
import errno
import os
import sys

import kxs
import zmq

context = zmq.Context()
pull, push = context.socket(zmq.PULL), context.socket(zmq.PUSH)
kxs.keep_events(push)
pull.bind(f"rdma://*:{sys.argv[1]}")
push.connect(sys.argv[2])


def await_event(wanted):
    while (event := kxs.next_event(push, 30)) and event.type != wanted:
        assert event.type != kxs.EventType.DISCONNECTED, event
    assert event


await_event(kxs.EventType.STANDBY_UP)
assert kxs.peers(push)[0].has_session
for number in range(50):
    push.send(bytes([number]) * 100_000)
assert not os.system("rdma link delete $KXS_TEST_RDMADEV && rdma link add $KXS_TEST_RDMADEV "
                     "type $KXS_TEST_PROVIDER netdev $KXS_TEST_NETDEV")
await_event(kxs.EventType.RESUMED)
kxs.flush(push, 30)
kxs.quiesce(pull)
count = 0
try:
    while True:
        assert pull.recv() == bytes([count]) * 100_000
        count += 1
except zmq.ZMQError as error:
    assert error.errno == errno.ENODATA
print("all", count)
