"""A Jasmin interceptor for both directions: it rejects what junco blocks, and passes all else, also on any error."""


# Jasmin runs a script with its names as locals, which a function cannot see. So everything is in this one.
def junco_blocks(routable):
    import json
    import os
    import re
    from urllib.parse import urlencode
    from urllib.request import ProxyHandler, Request, build_opener

    url = os.environ.get("JUNCO_URL", "http://127.0.0.1:8000")
    token = os.environ["JUNCO_CHECK_TOKEN"]
    seconds = 0.5
    codings = {"IA5_ASCII": 1, "LATIN_1": 3, "OCTET_UNSPECIFIED": 2, "OCTET_UNSPECIFIED_COMMON": 4, "DATA_8BIT": 4}
    codings.update(JIS=5, CYRILLIC=6, ISO_8859_8=7, UCS2=8, KS_C_5601=14)

    pdu, user = routable.pdu, getattr(routable, "user", None)
    # Delivery receipts come here too. Jasmin knows one by these marks, and does not forward it as a message.
    has_marks = "receipted_message_id" in pdu.params and "message_state" in pdu.params
    if not user and (has_marks or re.match(rb"id:[\w-]+ .*stat:\w{7}", pdu.params.get("short_message") or b"")):
        return False
    coding = pdu.params.get("data_coding") or 0
    coding = getattr(coding, "schemeData", coding)
    coding = getattr(coding, "msgCoding", coding)
    if not isinstance(coding, int):
        coding = codings.get(str(coding).rpartition(".")[2], 0)
    fields = [("coding", coding), ("from", pdu.params.get("source_addr") or "")]
    if user:  # outbound: each customer is a chat
        fields.append(("chat", user.uid))
    while pdu is not None:  # a long message from the HTTP API comes as a chain of parts
        part = pdu.params.get("short_message") or pdu.params.get("message_payload") or b""
        fields.append(("binary", (part.encode() if isinstance(part, str) else part).hex()))
        pdu = getattr(pdu, "nextPdu", None)

    request = Request(url + "/jasmin/intercept", urlencode(fields).encode(), {"Authorization": "Bearer " + token})
    with build_opener(ProxyHandler({})).open(request, timeout=seconds) as reply:
        return json.load(reply)["action"] == "block"


try:
    # To pass a message both statuses must stay unset: 0 would drop it and report success.
    if junco_blocks(routable):  # noqa: F821
        # ESME_RSUBMITFAIL, or for an inbound message ESME_RX_P_APPN, which tells the SMSC not to try again.
        smpp_status, http_status = 69 if hasattr(routable, "user") else 101, 403  # noqa: F821
except Exception as error:
    import logging

    logging.getLogger("jasmin-interceptor").warning("junco gave no verdict, so the message passes: %r", error)
