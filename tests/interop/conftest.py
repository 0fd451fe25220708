import fcntl
import os
import socket
import struct

import pytest

from user import User


@pytest.fixture(scope="session", autouse=True)
def loopback():
    """`run` starts the tests in a new network namespace, whose only interface is down."""
    assert os.getppid() == 1, "start these tests with tests/interop/run"
    set_interface_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_interface_flags, struct.pack("16sH22x", b"lo", up))


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    yield user
    user.tenter("stop")
