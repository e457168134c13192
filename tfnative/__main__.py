import sys

from tfnative._cli import main

sys.exit(main())
