"""Entry point of a worker process: python -m lexsweep.worker FILE [FUNCTION]"""

from .request_loop import main

if __name__ == "__main__":
    main()
