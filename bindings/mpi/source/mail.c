#include "mail.h"

#include <limits.h>

abut_status abut_mail_init(Mail *mail, MPI_Comm communicator) {
    *mail = (Mail){communicator};
    MPI_Comm_rank(communicator, &mail->rank);
    MPI_Comm_size(communicator, &mail->ranks);
    TRY(RESIZE(mail->counts, 3 * (size_t)mail->ranks));
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): Open MPI's requests are pointers */
    return MAKE_ROOM(mail->requests, 2 * (size_t)mail->ranks);
}

void abut_mail_free(Mail *mail) {
    free(mail->written.items);
    free(mail->sorted.items);
    free(mail->received.items);
    free(mail->addresses.items);
    free(mail->counts.items);
    free(mail->requests.items);
}

abut_status abut_mail_write(Mail *mail, int rank, const void *record) {
    const size_t at = mail->written.count;
    TRY(RESIZE(mail->written, at + mail->record_size));
    memcpy(mail->written.items + at, record, mail->record_size);
    return APPEND(mail->addresses, rank);
}

static abut_status prepare(Mail *mail) {
    const size_t ranks = (size_t)mail->ranks, size = mail->record_size;
    const uint64_t *to = mail->counts.items, *from = to + ranks;
    uint64_t *places = mail->counts.items + 2 * ranks;
    mail->received_count = 0;
    for (size_t rank = 0, place = 0; rank < ranks; place += to[rank++]) {
        places[rank] = place;
        mail->received_count += from[rank];
        if (to[rank] <= INT_MAX) continue;
        abut_mpi_set_error("more than %d records for one rank", INT_MAX);
        return ABUT_LIMIT_EXCEEDED;
    }
    TRY(RESIZE(mail->received, mail->received_count * size));
    TRY(RESIZE(mail->sorted, mail->written.count));
    for (size_t i = 0; i < mail->addresses.count; i++)
        memcpy(mail->sorted.items + places[mail->addresses.items[i]]++ * size,
               mail->written.items + i * size, size);
    return ABUT_OK;
}

abut_status abut_mail_post(Mail *mail, abut_status status) {
    uint64_t *to = mail->counts.items, *from = to + mail->ranks;
    memset(to, 0, (size_t)mail->ranks * sizeof *to);
    for (size_t i = 0; i < mail->addresses.count; i++) to[mail->addresses.items[i]]++;
    MPI_Alltoall(to, 1, MPI_UINT64_T, from, 1, MPI_UINT64_T, mail->communicator);
    TRY(abut_mpi_agree(mail->communicator, status ? status : prepare(mail)));

    MPI_Datatype record;
    MPI_Type_contiguous((int)mail->record_size, MPI_BYTE, &record);
    MPI_Type_commit(&record);
    char *out = mail->sorted.items, *in = mail->received.items;
    MPI_Request *request = mail->requests.items;
    for (int rank = 0; rank < mail->ranks; rank++) {
        if (from[rank])
            MPI_Irecv(in, (int)from[rank], record, rank, 0, mail->communicator, request++);
        if (to[rank]) MPI_Isend(out, (int)to[rank], record, rank, 0, mail->communicator, request++);
        in += from[rank] * mail->record_size;
        out += to[rank] * mail->record_size;
        if (rank != mail->rank) mail->bytes_sent += to[rank] * mail->record_size;
    }
    mail->requests.count = (size_t)(request - mail->requests.items);
    MPI_Type_free(&record);
    return ABUT_OK;
}

void *abut_mail_collect(Mail *mail) {
    MPI_Waitall((int)mail->requests.count, mail->requests.items, MPI_STATUSES_IGNORE);
    mail->requests.count = 0;
    return mail->received.items;
}
