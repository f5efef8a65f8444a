version: v2
lint:
  use:
    - STANDARD
  # go-plugin fixes these names.
  ignore_only:
    PACKAGE_VERSION_SUFFIX: [plugin]
    RPC_REQUEST_RESPONSE_UNIQUE: [plugin]
    RPC_REQUEST_STANDARD_NAME: [plugin]
    RPC_RESPONSE_STANDARD_NAME: [plugin]
    SERVICE_SUFFIX: [plugin]
breaking:
  use:
    - FILE
  # These options came after the first release, and change nothing on the wire.
  except: [FILE_SAME_GO_PACKAGE, FILE_SAME_JAVA_PACKAGE]
  # A number was reserved here only because the host's field was left out.
  ignore_only:
    RESERVED_MESSAGE_NO_DELETE: [pluggableharness/kernel]
