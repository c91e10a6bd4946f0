version: v2
lint:
  use:
    - STANDARD
    - COMMENT_RPC
    - COMMENT_MESSAGE
  # Google's AIPs return the resource itself from standard methods.
  except:
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
