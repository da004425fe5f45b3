// A statically linked program cannot load libcurl.
#include "base/http.h"

static Error *cannot_download(void) {
    return error_create("this everprof is linked statically, and only the ordinary build can "
                        "download");
}

Error *http_create(Http **http) {
    *http = NULL;
    return cannot_download();
}

void http_destroy(Http *http) {
    (void)http;
}

Error *http_get(Http *http, const HttpRequest *request, HttpOutcome *outcome) {
    (void)http;
    (void)request;
    *outcome = HTTP_SERVER_FAILED;
    return cannot_download();
}
