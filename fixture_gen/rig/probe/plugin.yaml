name: offcuts-probe
version: "1"
description: Logs hook payloads for the Offcuts recorder. It is only ever installed in a sandbox.
kind: standalone
