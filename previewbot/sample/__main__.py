"""`python -m previewbot.sample [crawl options]` previews the sample site."""

import subprocess
import sys

from previewbot.sample import NETWORK, serve

with serve() as links:
    command = [sys.executable, "-m", "previewbot", "crawl", "-", "-s", f"PREVIEW_ALLOW_NETWORKS={NETWORK}"]
    sys.exit(subprocess.run([*command, *sys.argv[1:]], input="\n".join(links), text=True).returncode)
