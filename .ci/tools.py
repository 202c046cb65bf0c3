"""Install the programs that Debian lacks from conda-forge, into the given folder."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main() -> None:
    programs = ["seaweedfs", "docker-compose", "r-base", "r-httr"]
    records = await solve(["conda-forge"], programs, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=sys.argv[1], show_progress=False)


asyncio.run(main())
os._exit(0)  # rattler's threads can abort the interpreter while it shuts down
