/* Records of one size, sent to any ranks. Only those that have some for each other get a message.
 */
#pragma once

#include "basics.h"

typedef struct Mail {
    MPI_Comm communicator;
    int rank, ranks;
    size_t record_size;

    LIST(char) written, sorted, received;
    LIST(int) addresses;   /* by written record */
    LIST(uint64_t) counts; /* by rank: to send, to receive, and where the next is sorted to */
    LIST(MPI_Request) requests;
    size_t received_count;
    uint64_t bytes_sent; /* to other ranks; only ever added to */
} Mail;

abut_status abut_mail_init(Mail *mail, MPI_Comm communicator);
void abut_mail_free(Mail *mail);

/* Starts a new round. What the last one received stays until this one is posted. */
static inline void mail_begin(Mail *mail, size_t record_size) {
    mail->record_size = record_size;
    mail->written.count = mail->addresses.count = 0;
}

abut_status abut_mail_write(Mail *mail, int rank, const void *record);

/* Collective: agrees on the status, and if all is well starts the transfers. */
abut_status abut_mail_post(Mail *mail, abut_status status);

/* Ends them, and gives the received_count records, by rank and then in the order of writing. */
void *abut_mail_collect(Mail *mail);
