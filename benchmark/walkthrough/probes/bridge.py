"""Joins stdin and stdout to a loopback port, so that the MCP server can stay on the host."""

import os
import socket
import sys
import threading


def main() -> None:
    server = socket.create_connection(("127.0.0.1", int(sys.argv[1])))

    def send() -> None:
        while data := os.read(0, 1 << 16):
            server.sendall(data)
        server.shutdown(socket.SHUT_WR)

    threading.Thread(target=send, daemon=True).start()
    while data := server.recv(1 << 16):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
